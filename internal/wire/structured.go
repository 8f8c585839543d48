package wire

import (
	"bytes"
	"encoding/json"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// ResolveInputs replaces each {"get_input": "name"} in a structured config with values[name], as Heat's
// StructuredDeployment does. A name that values lacks is left in place and returned in missing.
// The provider resolves plain inputs, and the agent the secret ones.
func ResolveInputs(config json.RawMessage, values map[string]json.RawMessage) (resolved json.RawMessage, missing []string, err error) {
	if !bytes.Contains(config, []byte(`"get_input"`)) {
		return config, nil, nil
	}
	tree, err := jsonvalue.Decode(config)
	if err != nil {
		return nil, nil, err
	}
	var resolve func(node any) any
	resolve = func(node any) any {
		switch node := node.(type) {
		case []any:
			for i, item := range node {
				node[i] = resolve(item)
			}
		case map[string]any:
			if name, isReference := inputNamedBy(node); isReference {
				if value, known := values[name]; known {
					return value
				}
				missing = append(missing, name)
			}
			for key, item := range node {
				node[key] = resolve(item)
			}
		}
		return node
	}
	resolved, err = Marshal(resolve(tree))
	return resolved, missing, err
}

// inputNamedBy reads decoded JSON of the form {"get_input": "name"}.
func inputNamedBy(value any) (name string, isReference bool) {
	object, _ := value.(map[string]any)
	name, isText := object["get_input"].(string)
	return name, isText && len(object) == 1
}
