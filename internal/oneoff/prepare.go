package oneoff

import (
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxRunBytes limits a config with its inputs, as Heat does for a deployment.
const maxRunBytes = 1 << 20

// Prepare fills a config's inputs, and refuses one that could not run as a one-off.
func Prepare(source softwareconfig.Source, values, secrets map[string]any) (softwareconfig.Content, error) {
	content, err := softwareconfig.Fill(source, values)
	if err != nil {
		return content, err
	}
	secretValues, err := content.SecretValues(secrets)
	if err != nil {
		return content, err
	}
	size := len(wire.Encode(content.Config)) + len(wire.Encode(secretValues))
	switch {
	case content.Group == wire.GroupNone || content.Group == "os-apply-config":
		return content, fmt.Errorf("the config %q has the group %q, which runs no hook; give it a group such as \"script\"", source.Name, source.Group)
	case !content.Lists(nil, Action):
		return content, fmt.Errorf("the component config %q has no entry for %s, which is the action of a one-off run", source.Name, Action)
	case size > maxRunBytes:
		return content, fmt.Errorf("the run takes %d bytes with its inputs, and the limit is %d; ship large content in files", size, maxRunBytes)
	}
	return content, nil
}
