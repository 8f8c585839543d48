package wire

import (
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// Ansible is a config of group "ansible".
type Ansible struct {
	// Playbook is the text of a playbook, unless Plays holds it as data.
	Playbook string
	Plays    []any

	Tags, SkipTags, ModulePath, CallbackPlugins, Inventory string
}

// ParseAnsible reads a config whose get_input references are resolved.
func ParseAnsible(config Config) (Ansible, error) {
	r := &reading{}
	ansible := readAnsible(r.root("config", config.Config), r.options(config))
	return ansible, r.err()
}

func readAnsible(body, options field) Ansible {
	ansible := Ansible{
		Tags: options.get("tags").joined(","), SkipTags: options.get("skip_tags").joined(","),
		ModulePath: options.get("modulepath").joined(":"), CallbackPlugins: options.get("callback_plugins").joined(":"),
	}
	if inventory := options.get("inventory"); !inventory.blank() {
		ansible.Inventory = inventory.text()
	}
	switch value := body.value.(type) {
	case string:
		ansible.Playbook = value
	case []any:
		for _, play := range body.items() {
			play.required().keys()
		}
		ansible.Plays = value
	default:
		if !body.blank() && !body.pending() {
			body.mustBe("the text of a playbook or a list of plays")
		}
	}
	return ansible
}

// JSONFile is one file of a config of group "json-file".
type JSONFile struct {
	Path  string
	Value any
}

// ParseJSONFiles reads a config whose get_input references are resolved. The files are in the order of their paths.
func ParseJSONFiles(config Config) ([]JSONFile, error) {
	r := &reading{}
	files := readJSONFiles(r.root("config", config.Config))
	return files, r.err()
}

func readJSONFiles(body field) []JSONFile {
	if body.blank() {
		return nil
	}
	var files []JSONFile
	paths, _ := body.keys()
	for _, path := range paths {
		if !strings.Contains(path, "/") || strings.HasSuffix(path, "/") || strings.Contains(path, "\x00") {
			body.refuse("has the key %q, but each key must be the path of a file, such as \"/etc/app/config.json\"", path)
		}
		files = append(files, JSONFile{path, body.get(path).value})
	}
	return files
}

type componentEntry struct {
	actions []string
	tool    string
	config  field
}

// SelectComponent returns the config that a config of group "component" has for an action, if it has one.
func SelectComponent(config Config, action string) (selected Config, found bool, err error) {
	r := &reading{}
	entries := readComponent(r.root("config", config.Config))
	if err := r.err(); err != nil {
		return Config{}, false, err
	}
	for _, entry := range entries {
		if slices.Contains(entry.actions, action) {
			config.Group = entry.tool
			config.Config, err = Marshal(entry.config.value)
			return config, true, err
		}
	}
	return Config{}, false, nil
}

var notEmpty = regexp.MustCompile(`\S`)

// readComponent leaves other keys to CheckUnread. A misspelt key shows as a missing one.
func readComponent(body field) []componentEntry {
	actions := []string{ActionCreate, ActionUpdate, ActionDelete, ActionSuspend, ActionResume}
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
		if entry.tool == GroupComponent {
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
