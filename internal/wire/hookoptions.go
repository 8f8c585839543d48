package wire

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// providerOptionPrefix starts the options that are the provider's and no hook's.
const providerOptionPrefix = "terraform_"

// OptionSensitiveOutputs lists a config's sensitive outputs. Heat refuses unknown keys in the outputs themselves.
const OptionSensitiveOutputs = providerOptionPrefix + "sensitive_outputs"

// SensitiveOutputs names the outputs that are declared sensitive.
func SensitiveOutputs(config Config) (names []string) {
	_ = json.Unmarshal(config.Options[OptionSensitiveOutputs], &names) // mostly absent
	return names
}

// hookOptions has every built-in hook that runs something. Each reads all the options of Heat's hook of that name.
var hookOptions = map[string][]string{
	GroupScript:   nil,
	GroupJSONFile: nil,
	GroupAnsible:  {"tags", "skip_tags", "modulepath", "callback_plugins", "inventory"},
	GroupPuppet: {
		"enable_facter", "enable_hiera", "enable_debug", "enable_verbose", "modulepath", "tags",
		"modules", "exports", "puppet_version",
	},
}

// HookOptions names the options that a built-in hook reads.
func HookOptions(group string) []string { return slices.Clone(hookOptions[group]) }

// CheckUnread reports the options, and the keys of a component's entries, that no built-in hook would read.
// It is apart from CheckHookConfig because a config that has them still runs.
func CheckUnread(config Config) error {
	r := &reading{early: true}
	tools := []string{config.Group}
	if config.Group == GroupComponent {
		tools = componentTools(r.root("config", config.Config))
	}
	var known []string
	for _, tool := range tools {
		names, builtIn := hookOptions[tool]
		if !builtIn {
			return r.err() // an installed hook may read any option
		}
		known = append(known, names...)
	}
	slices.Sort(known)
	known = slices.Compact(known)
	options := r.options(config)
	names, _ := options.keys()
	for _, name := range names {
		switch {
		case slices.Contains(known, name), strings.HasPrefix(name, providerOptionPrefix), !options.get(name).given():
		case len(known) == 0:
			options.refuse("has the key %q, but this config's hook takes no options", name)
		default:
			options.refuse("has an unknown key %q; %s", name, suggest.Hint(name, known))
		}
	}
	return r.err()
}

// componentTools gives "" for a tool that is not known yet, and refuses an entry's unknown keys.
func componentTools(body field) (tools []string) {
	if _, isList := body.get("configs").value.([]any); !isList {
		return []string{""}
	}
	for _, entry := range body.get("configs").items() {
		entry.isObjectOf("actions", "tool", "config")
		tool, _ := entry.get("tool").value.(string)
		tools = append(tools, tool)
	}
	return tools
}
