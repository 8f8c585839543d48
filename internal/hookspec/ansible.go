package hookspec

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Ansible is a config of group "ansible".
type Ansible struct {
	// Playbook is the text of a playbook, unless Plays holds it as data.
	Playbook string
	Plays    []any

	Tags, SkipTags, ModulePath, CallbackPlugins, Inventory string
	// Host is the inventory's name for the machine. Groups are those that it is in, where there is no inventory.
	Host          string
	Groups        []string
	VaultPassword string
}

// Ansible takes any other character in a name for part of a pattern, or for a port.
var ansibleName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.-]*$`)

const ansibleNameRule = "a name of letters, digits, dots, hyphens and underscores"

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
	inventory := options.get("inventory")
	if !inventory.falsy() {
		ansible.Inventory = inventory.text()
	}
	host := options.get("host")
	if !host.falsy() {
		ansible.Host = host.matching(ansibleName, ansibleNameRule)
	}
	groups := options.get("groups")
	ansible.Groups = readGroups(groups)
	if !groups.falsy() && !inventory.falsy() {
		groups.refuse("cannot go with options.inventory, which says itself which groups a host is in")
	}
	ansible.VaultPassword = readVaultPassword(options.get("vault_password"))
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

// readGroups takes a list, or text with commas.
func readGroups(option field) (groups []string) {
	for name := range strings.SplitSeq(option.joined(","), ",") {
		name = strings.TrimSpace(name)
		if name == "" {
			continue
		}
		if !ansibleName.MatchString(name) {
			option.refuse("has a group that is not %s", ansibleNameRule)
		}
		groups = append(groups, name)
	}
	return groups
}

func readVaultPassword(option field) string {
	if option.known() && option.reading.planning {
		option.refuse(`must be { get_input = "NAME" }, for an input in secret_inputs_wo, as anyone in the project can read a config`)
		return ""
	}
	return option.text()
}

// VaultInput names the input that is the password of Ansible's vault, if a config has one.
func VaultInput(config wire.Config) string {
	if config.Group != wire.GroupAnsible && config.Group != wire.GroupComponent {
		return ""
	}
	return inputIn(config.Options["vault_password"])
}

func inputIn(option json.RawMessage) string {
	value, _ := jsonvalue.Decode(option)
	name, _ := inputNamedBy(value)
	return name
}
