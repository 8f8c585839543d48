package hookspec

import (
	"regexp"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type componentEntry struct {
	actions []string
	tool    string
	config  field
}

// SelectComponent returns the config that a config of group "component" has for an action, if it has one.
func SelectComponent(config wire.Config, action string) (selected wire.Config, found bool, err error) {
	r := &reading{}
	entries := readComponent(r.root("config", config.Config))
	if err := r.err(); err != nil {
		return wire.Config{}, false, err
	}
	for _, entry := range entries {
		if slices.Contains(entry.actions, action) {
			config.Group = entry.tool
			config.Config, err = wire.Marshal(entry.config.value)
			return config, true, err
		}
	}
	return wire.Config{}, false, nil
}

var notEmpty = regexp.MustCompile(`\S`)

// readComponent reads the entries of a component config. It ignores unknown keys, which CheckUnread reports.
func readComponent(body field) []componentEntry {
	actions := []string{wire.ActionCreate, wire.ActionUpdate, wire.ActionDelete, wire.ActionSuspend, wire.ActionResume}
	if !hasKeys(body.required(), "configs") {
		return nil
	}
	var entries []componentEntry
	for _, item := range body.get("configs").items() {
		if !hasKeys(item.required(), "actions", "tool", "config") {
			continue
		}
		tool := item.get("tool")
		entry := componentEntry{tool: tool.required().matching(notEmpty, "the name of a hook"), config: item.get("config")}
		if entry.tool == wire.GroupComponent {
			tool.refuse("must name a hook that runs something; components do not nest")
		}
		for _, action := range item.get("actions").required().oneOrMore() {
			name := action.required().text()
			if action.known() && !slices.Contains(actions, name) {
				action.refuse("is not an action; %s", suggest.Hint(name, actions))
			}
			entry.actions = append(entry.actions, name)
		}
		entries = append(entries, entry)
	}
	return entries
}

// hasKeys reports whether there is an object to read that has all of the wanted keys.
func hasKeys(f field, wanted ...string) bool {
	keys, isObject := f.keys()
	if !isObject {
		return false
	}
	others := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(wanted, key) })
	for _, key := range wanted {
		if slices.Contains(keys, key) {
			continue
		}
		if misspelt := suggest.Nearest(key, others); misspelt != "" {
			f.refuse("has an unknown key %q; did you mean %q?", misspelt, key)
		} else {
			f.get(key).required()
		}
		return false
	}
	return true
}
