package wire

import (
	"bytes"
	"encoding/json"
)

// ResolveInputs replaces each {"get_input": "name"} in a structured config with values[name], as Heat's
// StructuredDeployment does. A name that values lacks is left in place and returned in missing.
// The provider resolves plain inputs, and the agent the secret ones.
func ResolveInputs(config json.RawMessage, values map[string]json.RawMessage) (resolved json.RawMessage, missing []string, err error) {
	if !bytes.Contains(config, []byte(`"get_input"`)) {
		return config, nil, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(config))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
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
			if name, isReference := node["get_input"].(string); isReference && len(node) == 1 {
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
