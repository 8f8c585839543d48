//go:build linux

package machine

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
)

const maxEnvironmentFileBytes = 64 << 10

var (
	assignment = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([A-Za-z_]\w*)=([^\x00\n]*)$`)
	// valueText is what stands in quotes or, without them, before a comment.
	valueText = regexp.MustCompile(`^(?:"(.*)"|'(.*)'|(.*?))(?:\s+#.*)?\s*$`)
)

// AddedVariables returns what /etc/environment adds to the agent's own variables.
func (m Machine) AddedVariables() map[string]string {
	return addedVariables(m.environmentFile(), os.LookupEnv, m.IsService)
}

// LoginVariables returns all of /etc/environment, for a user who does not inherit the agent's variables.
// If the file sets PATH, defaultPath follows that.
func (m Machine) LoginVariables(defaultPath string) map[string]string {
	variables := m.environmentFile()
	dirs, given := variables["PATH"]
	if given {
		variables["PATH"] = joinPaths(dirs, defaultPath)
	}
	return variables
}

// environmentFile reads /etc/environment. It is read for each run, as an earlier one may have written it.
func (m Machine) environmentFile() map[string]string {
	text, _ := source.ReadFile(filepath.Join(m.Root, "/etc/environment"), maxEnvironmentFileBytes) // many machines have none
	return parseVariables(string(text))
}

// addedVariables drops from a file's variables those that the agent was given itself. A service has PATH and LANG
// without anyone having chosen them, so there the file's come first.
func addedVariables(file map[string]string, lookup func(string) (string, bool), isService bool) map[string]string {
	added := map[string]string{}
	for name, value := range file {
		own, given := lookup(name)
		switch {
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
