package hookspec

import (
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// hookOptions lists the options of each built-in hook. They include all that Heat's hook of the same name reads.
var hookOptions = map[string][]string{
	wire.GroupScript:   nil,
	wire.GroupJSONFile: nil,
	wire.GroupAnsible:  {"tags", "skip_tags", "modulepath", "callback_plugins", "inventory", "host", "groups", "vault_password"},
	wire.GroupPuppet: {
		"enable_facter", "enable_hiera", "enable_debug", "enable_verbose", "modulepath", "tags",
		"modules", "exports", "puppet_version",
	},
}

// Options names the options that a built-in hook reads.
func Options(group string) []string { return slices.Clone(hookOptions[group]) }

// CheckUnread reports the options, and the keys of a component's entries, that no built-in hook would read.
// It is apart from Check because a config that has them still runs.
func CheckUnread(config wire.Config) error {
	r := &reading{planning: true}
	tools := []string{config.Group}
	if config.Group == wire.GroupComponent {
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
		case slices.Contains(known, name), strings.HasPrefix(name, wire.ProviderOptionPrefix), !options.get(name).given():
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
