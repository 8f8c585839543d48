package hook

import (
	"os"
	"path/filepath"
	"strconv"
)

// sessionVariables lead `systemctl --user` to the user's service manager, if that is running. A login would set them.
func (u *runAs) sessionVariables() Environment {
	dir := filepath.Join("/run/user", strconv.Itoa(u.UID))
	info, err := os.Stat(dir)
	if err != nil || !u.owns(info) {
		return nil
	}
	env := Environment{"XDG_RUNTIME_DIR": dir}
	bus := filepath.Join(dir, "bus")
	if _, err := os.Lstat(bus); err == nil {
		env["DBUS_SESSION_BUS_ADDRESS"] = "unix:path=" + bus
	}
	return env
}
