package wire

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// CheckHookConfig reports what is sure to fail in the hook that the config's group names.
// The provider calls it at plan time, before get_input is resolved. Errors never quote the config's values.
func CheckHookConfig(config Config) error {
	return readEarly(config).err()
}

// HookWarnings lists options that look misspelt. They are not errors, since stock hooks ignore what they do not know.
func HookWarnings(config Config) []string {
	return readEarly(config).warnings
}

func readEarly(config Config) *reading {
	r := &reading{early: true}
	body, options := r.root("config", config.Config), r.options(config)
	tools := []string{config.Group}
	if config.Group == GroupComponent {
		tools = nil
		for _, entry := range readComponent(body) {
			readHook(entry.tool, entry.config, options, config.Outputs)
			tools = append(tools, entry.tool)
		}
	} else {
		readHook(config.Group, body, options, config.Outputs)
	}
	checkOptionNames(options, tools)
	return r
}

func readHook(group string, body, options field, outputs []Output) {
	switch group {
	case GroupScript:
		readScript(body)
	case GroupPuppet:
		readPuppet(body, options, outputs)
	case GroupAnsible:
		readAnsible(body, options)
	case GroupJSONFile:
		readJSONFiles(body)
	}
}

var (
	stockOptions = map[string][]string{
		GroupPuppet:  {"enable_facter", "enable_hiera", "enable_debug", "enable_verbose", "modulepath", "tags"},
		GroupAnsible: {"tags", "skip_tags", "modulepath", "callback_plugins", "inventory"},
	}
	// addedPuppetOptions mean nothing to the stock hook.
	addedPuppetOptions = []string{"modules", "exports", "puppet_version"}
)

// HookOptions names the options that a built-in hook reads.
func HookOptions(group string) []string {
	if group == GroupPuppet {
		return slices.Concat(stockOptions[group], addedPuppetOptions)
	}
	return slices.Clone(stockOptions[group])
}

// checkOptionNames refuses a near miss where the config cannot have been written for a stock hook, and else warns.
func checkOptionNames(options field, tools []string) {
	var known, added []string
	for _, tool := range tools {
		known = append(known, HookOptions(tool)...)
	}
	if slices.Contains(tools, GroupPuppet) {
		added = addedPuppetOptions
	}
	usesAdded := slices.ContainsFunc(added, func(name string) bool { return options.get(name).given() })
	names, _ := options.keys()
	for _, name := range names {
		nearest := suggest.Nearest(name, known)
		if nearest == "" || slices.Contains(known, name) {
			continue
		}
		message := fmt.Sprintf("has an unknown key %q; did you mean %q?", name, nearest)
		if usesAdded || slices.Contains(added, nearest) && isStructured(options.get(name).value) {
			options.refuse("%s", message)
		} else {
			options.reading.warnings = append(options.reading.warnings, "options "+message)
		}
	}
}

func isStructured(value any) bool {
	switch value.(type) {
	case []any, map[string]any:
		return true
	}
	return false
}

// ParseScript returns the text of a script config.
func ParseScript(config Config) (string, error) {
	r := &reading{}
	script := readScript(r.root("config", config.Config))
	return script, r.err()
}

func readScript(body field) string {
	script := body.text()
	firstLine, _, _ := strings.Cut(script, "\n")
	switch {
	case strings.HasPrefix(script, "\ufeff"):
		body.refuse("starts with a byte order mark, which hides the script's #! line; save it as UTF-8 without one")
	case strings.HasSuffix(firstLine, "\r"):
		body.refuse(`has Windows line ends, which a shell takes as part of each command; save it with LF, or use replace(file("..."), "\r\n", "\n")`)
	}
	return script
}
