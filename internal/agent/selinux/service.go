//go:build linux

package selinux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	// serviceCgroup is a line of /proc/self/cgroup that names a system service.
	serviceCgroup = regexp.MustCompile(`(?m)^\d+:(?:name=systemd)?:.*/([^/\n]+\.service)$`)
	startProgram  = regexp.MustCompile(`(?m)^ExecStart=\{ path=(/\S+) ;`)
)

// service is the systemd unit that the agent runs in.
type service struct {
	name string
	// program is what systemd starts.
	program string
}

// ownService fails unless systemd would start this process again after it has exited.
func ownService(ctx context.Context) (service, error) {
	cgroups, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return service{}, err
	}
	name, err := serviceName(string(cgroups))
	if err != nil {
		return service{}, err
	}
	properties, err := systemctl(ctx, "show", "--property=MainPID,Restart,ExecStart", "--", name)
	if err != nil {
		return service{}, err
	}
	return parseService(name, properties, os.Getpid())
}

func serviceName(cgroups string) (string, error) {
	match := serviceCgroup.FindStringSubmatch(cgroups)
	if match == nil {
		return "", errors.New("it is not a service of systemd")
	}
	return match[1], nil
}

func parseService(name, properties string, pid int) (service, error) {
	lines := strings.Split(properties, "\n")
	program := startProgram.FindStringSubmatch(properties)
	switch {
	case program == nil || !slices.Contains(lines, "MainPID="+strconv.Itoa(pid)):
		return service{}, fmt.Errorf("it is not the main process of %s", name)
	case !slices.Contains(lines, "Restart=always"):
		return service{}, fmt.Errorf("%s has neither Restart=always nor an SELinuxContext", name)
	}
	return service{name: name, program: program[1]}, nil
}

// addSetting holds from the service's next start until the machine's next boot.
func (s service) addSetting(ctx context.Context, setting string) error {
	dir := filepath.Join("/run/systemd/system", s.name+".d")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, dropInName), []byte("[Service]\n"+setting+"\n"), 0o644); err != nil {
		return err
	}
	_, err := systemctl(ctx, "daemon-reload")
	return err
}

func systemctl(ctx context.Context, args ...string) (string, error) {
	printed, err := exec.CommandContext(ctx, "systemctl", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("systemctl %s: %w: %.500s", args[0], err, bytes.TrimSpace(printed))
	}
	return string(printed), nil
}
