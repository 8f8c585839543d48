package hookspec

import (
	"encoding/json"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Clean returns a config's body with no byte order mark or Windows line ends in its scripts, manifests and playbooks.
func Clean(config wire.Config) json.RawMessage { return MapCode(config, charset.Clean) }

// MapCode returns a config's body with a change made to the text of each script, manifest and playbook.
func MapCode(config wire.Config, change func(text string) string) json.RawMessage {
	return mapCode(config, change, wire.GroupScript, wire.GroupPuppet, wire.GroupAnsible)
}

func mapCode(config wire.Config, change func(text string) string, groups ...string) json.RawMessage {
	changed := false
	var visit func(group string, body any) any
	visit = func(group string, body any) any {
		if text, isText := body.(string); isText && slices.Contains(groups, group) {
			updated := change(text)
			changed = changed || updated != text
			return updated
		}
		object, _ := body.(map[string]any)
		switch group {
		case wire.GroupPuppet:
			manifests, _ := object["manifests"].([]any)
			for i, manifest := range manifests {
				manifests[i] = visit(group, manifest)
			}
		case wire.GroupComponent:
			entries, _ := object["configs"].([]any)
			for _, entry := range entries {
				entry, _ := entry.(map[string]any)
				if tool, _ := entry["tool"].(string); entry["config"] != nil {
					entry["config"] = visit(tool, entry["config"])
				}
			}
		}
		return body
	}
	body, _ := jsonvalue.Decode(config.Config) // what is not JSON has no code
	body = visit(config.Group, body)
	if !changed {
		return config.Config
	}
	encoded, _ := wire.Marshal(body) // it came from JSON
	return encoded
}
