package hookspec

import (
	"path"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// The files that make a run's relative files an Ansible project, or a Puppet environment.
const (
	AnsibleConfigFile     = "ansible.cfg"
	PuppetEnvironmentFile = "environment.conf"
	PuppetHieraFile       = "hiera.yaml"
)

// NeedsOfFiles returns what an agent must be able to do because of what a config ships. An older one would run the
// config, and silently take no notice of those files.
func NeedsOfFiles(config wire.Config, manifest wire.Manifest) []wire.Feature {
	tools := []string{config.Group}
	lenient := &reading{planning: true}
	if config.Group == wire.GroupComponent {
		tools = componentTools(lenient.root("config", config.Config))
	}
	options := lenient.options(config)
	var names []string
	if slices.Contains(tools, wire.GroupAnsible) {
		names = append(names, AnsibleConfigFile, options.get("inventory").joined(":"))
	}
	if slices.Contains(tools, wire.GroupPuppet) {
		names = append(names, PuppetEnvironmentFile, PuppetHieraFile)
		names = append(names, strings.Split(options.get("modulepath").joined(":"), ":")...)
	}
	for _, name := range names {
		if name != "" && !path.IsAbs(name) && ships(manifest, path.Clean(name)) {
			return []wire.Feature{wire.FeatureProjects}
		}
	}
	return nil
}

func ships(manifest wire.Manifest, name string) bool {
	return slices.ContainsFunc(manifest.Entries, func(entry wire.FileEntry) bool {
		return entry.Path == name || strings.HasPrefix(entry.Path, name+"/")
	})
}
