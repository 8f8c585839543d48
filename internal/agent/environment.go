//go:build linux

package agent

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const maxEnvironmentFileBytes = 64 << 10

var (
	assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)=([^\x00\n]*)$`)
	// valueText is what stands in quotes or, without them, before a comment.
	valueText = regexp.MustCompile(`^(?:"(.*)"|'(.*)'|(.*?))(?:\s+#.*)?\s*$`)
	// urlLogin is the user:password of a URL, which may lack its scheme.
	urlLogin = regexp.MustCompile(`^(?:\w+://)?([^\s/:]*:[^\s/]+)@`)
)

// variablesFor returns a job's Variables. Another user does not inherit the agent's, and so is given
// all of /etc/environment, and the node's own environment over it.
func (a *agent) variablesFor(config wire.Config) map[string]string {
	if config.Extras().RunAs == "" {
		return a.machineEnvironment()
	}
	variables := a.environmentFile()
	if path, given := variables["PATH"]; given {
		variables["PATH"] = joinPaths(path, hook.DefaultPath)
	}
	if configured, ok := a.poller.source.(interface{ Environment() map[string]string }); ok {
		maps.Copy(variables, configured.Environment())
	}
	return variables
}

// machineEnvironment returns what /etc/environment adds to the agent's own variables.
func (a *agent) machineEnvironment() map[string]string {
	return addedVariables(a.environmentFile(), os.LookupEnv, a.StateDir == SystemStateDir)
}

// environmentFile reads /etc/environment. It is read for each run, as an earlier one may have written it.
func (a *agent) environmentFile() map[string]string {
	text, _ := source.ReadFile(filepath.Join(a.Root, "/etc/environment"), maxEnvironmentFileBytes) // many machines have none
	return parseVariables(string(text))
}

// addedVariables drops from a file's variables those that the agent was given itself. A service has PATH and LANG
// without anyone having chosen them, so there the file's come first.
func addedVariables(file map[string]string, lookup func(string) (string, bool), isService bool) map[string]string {
	added := map[string]string{}
	for name, value := range file {
		switch own, given := lookup(name); {
		case !given, isService && name == "LANG":
			added[name] = value
		case isService && name == "PATH":
			added[name] = joinPaths(value, own)
		}
	}
	return added
}

// joinPaths puts a file's PATH before another. Its relative parts go, such as a $PATH that nothing expands.
func joinPaths(file, other string) string {
	dirs := slices.DeleteFunc(filepath.SplitList(file), func(dir string) bool { return !filepath.IsAbs(dir) })
	for _, dir := range filepath.SplitList(other) {
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, ":")
}

// parseVariables reads lines of NAME=value. As at a login, nothing is expanded.
func parseVariables(text string) map[string]string {
	variables := map[string]string{}
	for _, line := range assignment.FindAllStringSubmatch(text, -1) {
		variables[line[1]] = strings.Join(valueText.FindStringSubmatch(line[2])[1:], "")
	}
	return variables
}

// logins returns the user:password of each variable that is a URL with one, such as a proxy's.
func logins(variables map[string]string) (found []string) {
	for _, value := range variables {
		if match := urlLogin.FindStringSubmatch(value); match != nil {
			found = append(found, match[1])
		}
	}
	return found
}
