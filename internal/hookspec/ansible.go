package hookspec

import "github.com/terraformproviderheat/terraform-provider-heat/internal/wire"

// Ansible is a config of group "ansible".
type Ansible struct {
	// Playbook is the text of a playbook, unless Plays holds it as data.
	Playbook string
	Plays    []any

	Tags, SkipTags, ModulePath, CallbackPlugins, Inventory string
}

// ParseAnsible reads a config whose get_input references are resolved.
func ParseAnsible(config wire.Config) (Ansible, error) {
	r := &reading{}
	ansible := readAnsible(r.root("config", config.Config), r.options(config))
	return ansible, r.err()
}

func readAnsible(body, options field) Ansible {
	ansible := Ansible{
		Tags: options.get("tags").joined(","), SkipTags: options.get("skip_tags").joined(","),
		ModulePath: options.get("modulepath").joined(":"), CallbackPlugins: options.get("callback_plugins").joined(":"),
	}
	if inventory := options.get("inventory"); !inventory.falsy() {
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
		if !body.falsy() && !body.fromInput() {
			body.mustBe("the text of a playbook or a list of plays")
		}
	}
	return ansible
}
