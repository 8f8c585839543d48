package hook

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// DefaultPath is the PATH of a job that is given no other.
const DefaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// maxVariableBytes is Linux's limit on one NAME=value, with its closing NUL.
const maxVariableBytes = 128 << 10

var forEveryUser = regexp.MustCompile(`^(LANG|LANGUAGE|LC_\w+|TZ|(?i:(https?|ftp|all|no)_proxy))$`)

// Environment holds the variables of a Command.
type Environment map[string]string

// BaseEnvironment returns the agent's own environment and the job's Variables, with HOME, USER and PATH set as a login would set them.
// The user of run_as inherits only the locale, the time zone and the proxies.
func (j Job) BaseEnvironment() Environment {
	env := Environment{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if j.user == nil || forEveryUser.MatchString(name) {
			env[name] = value
		}
	}
	maps.Copy(env, j.Variables)
	if j.user != nil {
		env["HOME"], env["USER"], env["LOGNAME"], env["SHELL"] = cmp.Or(j.user.Home, "/"), j.user.Name, j.user.Name, cmp.Or(j.user.Shell, "/bin/sh")
		maps.Copy(env, j.user.sessionVariables())
	}
	if j.dir != "" {
		env["PWD"] = j.dir
	}
	// With these, a daemon that a job starts would report to systemd in the agent's name.
	for _, name := range []string{"NOTIFY_SOCKET", "WATCHDOG_PID", "WATCHDOG_USEC", "JOURNAL_STREAM"} {
		delete(env, name)
	}
	if account, err := user.Current(); err == nil {
		env.setDefault("HOME", account.HomeDir)
		env.setDefault("USER", account.Username)
		env.setDefault("LOGNAME", account.Username)
	}
	env.setDefault("HOME", "/")
	env.setDefault("PATH", DefaultPath)
	return env
}

// ToolEnvironment is BaseEnvironment with a UTF-8 locale, without which Ansible refuses to start and Puppet misreads text.
func (j Job) ToolEnvironment() Environment {
	env := j.BaseEnvironment()
	locale := strings.ToUpper(cmp.Or(env["LC_ALL"], env["LC_CTYPE"], env["LANG"]))
	if !strings.Contains(strings.ReplaceAll(locale, "-", ""), "UTF8") {
		env["LC_ALL"] = "C.UTF-8"
	}
	return env
}

func (e Environment) setDefault(name, value string) {
	e[name] = cmp.Or(e[name], value)
}

// SetInput sets the variable prefix+name to the input's text.
func (e Environment) SetInput(prefix string, input wire.Input) error {
	name, value := prefix+input.Name, wire.Text(input.Value)
	room := maxVariableBytes - len(name+"=\x00")
	switch {
	case input.Name == "" || strings.ContainsAny(name, "=\x00"):
		return fmt.Errorf("input %q has a name that an environment variable cannot have", input.Name)
	case strings.Contains(value, "\x00"):
		return fmt.Errorf("input %q holds a NUL character, which an environment variable cannot; encode it as base64", input.Name)
	case len(value) > room:
		return fmt.Errorf("input %q takes %d bytes, and its environment variable holds %d; split or compress it", input.Name, len(value), room)
	}
	e[name] = value
	return nil
}

func (e Environment) list() []string {
	entries := make([]string, 0, len(e))
	for name, value := range e {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return entries
}

// Find looks for a program on this environment's PATH, and then in more directories.
func (e Environment) Find(program string, more ...string) (string, bool) {
	if strings.Contains(program, "/") {
		return program, isExecutable(program)
	}
	if paths := e.FindAll(program, more...); len(paths) > 0 {
		return paths[0], true
	}
	return "", false
}

// FindAll returns each program of that name once, however many links lead to it.
func (e Environment) FindAll(program string, more ...string) (paths []string) {
	seen := map[string]bool{}
	for _, dir := range append(filepath.SplitList(e["PATH"]), more...) {
		path := filepath.Join(dir, program)
		if target, _ := filepath.EvalSymlinks(path); filepath.IsAbs(path) && isExecutable(path) && !seen[target] {
			seen[target], paths = true, append(paths, path)
		}
	}
	return paths
}

func isExecutable(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && unix.Access(path, unix.X_OK) == nil
}
