package hook

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
)

// stockAnsibleDir is where an inventory with a relative path is unless it was shipped, as in Heat's own Ansible hook.
const stockAnsibleDir = "/var/lib/heat-config/heat-config-ansible"

// inventoryKind says where a run's inventory comes from.
type inventoryKind int

const (
	// madeUp has only this machine.
	madeUp inventoryKind = iota
	// onNode was put on the machine by something else.
	onNode
	// shipped is among the run's files, or is the one that a shipped ansible.cfg names.
	shipped
)

// inventory is a run's. Its path is empty if ansible.cfg names it.
type inventory struct {
	kind inventoryKind
	path string
}

// inventorySetting can only be in the section [defaults], as no other has that key.
var inventorySetting = regexp.MustCompile(`(?mi)^inventory[ \t]*[=:][ \t]*\S`)

// findInventory goes by the options, and then by ansible.cfg. With neither it writes one.
func (j Job) findInventory(ansible hookspec.Ansible) (inventory, error) {
	path, isShipped := j.Shipped(ansible.Inventory)
	switch {
	case isShipped:
		return inventory{shipped, path}, nil
	case filepath.IsAbs(ansible.Inventory) || strings.Contains(ansible.Inventory, ","): // a comma makes it a list of hosts
		return inventory{onNode, ansible.Inventory}, nil
	case ansible.Inventory != "":
		return j.stockInventory(ansible.Inventory)
	}
	configPath, hasConfig := j.Shipped(hookspec.AnsibleConfigFile)
	if hasConfig && len(ansible.Groups) == 0 {
		config, err := os.ReadFile(configPath)
		if err != nil {
			return inventory{}, err
		}
		if inventorySetting.Match(config) {
			return inventory{kind: shipped}, nil
		}
	}
	path, err := j.WriteJSON("inventory.json", madeUpInventory(ansible, j.remoteTmp()))
	return inventory{madeUp, path}, err
}

func (j Job) stockInventory(name string) (inventory, error) {
	path := filepath.Join(stockAnsibleDir, name)
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return inventory{}, fmt.Errorf("options.inventory names %q, which is neither among the run's files nor in %s", name, stockAnsibleDir)
	}
	return inventory{onNode, path}, nil
}

func (j Job) remoteTmp() string { return filepath.Join(j.WorkDir, "remote") }

type inventoryGroup struct {
	Hosts map[string]map[string]string `json:"hosts"`
}

// madeUpInventory needs no SSH. Unlike --connection, it leaves alone the hosts that a play adds or delegates to.
func madeUpInventory(ansible hookspec.Ansible, remoteTmp string) map[string]inventoryGroup {
	variables := map[string]string{"ansible_connection": "local", "ansible_remote_tmp": remoteTmp}
	thisMachine := inventoryGroup{Hosts: map[string]map[string]string{cmp.Or(ansible.Host, "localhost"): variables}}
	groups := map[string]inventoryGroup{"all": thisMachine}
	for _, name := range ansible.Groups {
		groups[name] = thisMachine
	}
	return groups
}

// checksFor says how the plugin is to limit and check a run with an inventory of this kind.
func checksFor(kind inventoryKind, ansible hookspec.Ansible, hostname string) pluginSettings {
	settings := pluginSettings{Limit: ansible.Host != "" || kind == shipped, NoMatch: "no play matches this machine, so nothing ran"}
	switch {
	case ansible.Host != "":
		settings.Hosts = []string{ansible.Host}
		settings.NoHost = fmt.Sprintf("the inventory has no host %q, which options.host names", ansible.Host)
	case kind == shipped:
		short, _, _ := strings.Cut(hostname, ".")
		settings.Hosts = slices.DeleteFunc([]string{hostname, short}, func(name string) bool { return name == "localhost" })
		settings.NoHost = fmt.Sprintf("the inventory has no host with this machine's name, %q; set options.host to the one that it is", hostname)
	case kind == onNode:
		settings.NoMatch = "no play matches a host of the inventory that options.inventory names, so nothing ran"
	}
	settings.EveryPlay = kind == madeUp && len(ansible.Groups) == 0
	return settings
}
