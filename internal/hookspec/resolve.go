package hookspec

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ResolveInputs replaces each {"get_input": "name"} in a structured config with values[name], as Heat's
// StructuredDeployment does. A name that values lacks is left in place and returned in missing.
// The provider resolves plain inputs, and the agent the secret ones; see also wire.UnresolvedSuffix.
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
	resolved, err = wire.Marshal(resolve(tree))
	return resolved, missing, err
}

// ResolveAll is ResolveInputs with null for a name that values lacks, as in Heat. A reference to a name in spared is left in place.
func ResolveAll(config json.RawMessage, values map[string]json.RawMessage, spared []string) (json.RawMessage, error) {
	all := map[string]json.RawMessage{}
	for _, name := range InputsNamedIn(config) {
		if !slices.Contains(spared, name) {
			all[name] = values[name]
		}
	}
	resolved, _, err := ResolveInputs(config, all)
	return resolved, err
}

// InputsNamedIn returns the name in each get_input of a config, in no order.
func InputsNamedIn(config json.RawMessage) []string {
	_, names, _ := ResolveInputs(config, nil) // what is not JSON names none
	return names
}

// ResolveSecrets returns a delivered run with the secrets in its config.
func ResolveSecrets(run wire.Config, secrets map[string]json.RawMessage) (wire.Config, error) {
	var unresolved bool
	var err error
	run.Group, unresolved = strings.CutSuffix(run.Group, wire.UnresolvedSuffix)
	if name, found := InputWithReference(run, secrets); found {
		return run, fmt.Errorf("the input %q %w", name, ErrReferenceInValue)
	}
	if !unresolved {
		run.Config, _, err = ResolveInputs(run.Config, secrets)
		return run, err
	}
	values := map[string]json.RawMessage{}
	for _, input := range run.Inputs {
		values[input.Name] = input.Value
	}
	maps.Copy(values, secrets)
	run.Config, err = ResolveAll(run.Config, values, nil)
	return run, err
}

// inputNamedBy reads decoded JSON of the form {"get_input": "name"}.
func inputNamedBy(value any) (name string, isReference bool) {
	object, _ := value.(map[string]any)
	name, isText := object["get_input"].(string)
	return name, isText && len(object) == 1
}
