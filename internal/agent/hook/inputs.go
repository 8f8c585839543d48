package hook

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Inputs returns the inputs that a hook passes on. Of several with one name the last wins, as in Heat's agents.
func (j Job) Inputs() []wire.Input {
	seen := map[string]bool{}
	var inputs []wire.Input
	if j.FilesDir != "" {
		seen[wire.InputFilesPath], inputs = true, []wire.Input{wire.TextInput(wire.InputFilesPath, j.FilesDir)}
	}
	for _, input := range slices.Backward(j.Config.Inputs) {
		if !seen[input.Name] && !wire.IsAgentInput(input.Name) {
			seen[input.Name] = true
			inputs = append(inputs, input)
		}
	}
	slices.Reverse(inputs)
	return inputs
}

// InputValues returns the inputs as decoded JSON. It leaves out the credentials with which the agent reports,
// since Ansible and Puppet print and cache their variables.
func (j Job) InputValues() map[string]any {
	values := map[string]any{}
	for _, input := range j.Inputs() {
		if !wire.IsCredentialInput(input.Name) {
			values[input.Name], _ = jsonvalue.Decode(input.Value) // it was decoded once already, with the document
		}
	}
	return values
}

// WithResolvedOptions returns the config with get_input resolved in the options that its hook reads; Heat resolves none.
// Options go on command lines, so only those in maySeeSecrets may take a secret input.
func (j Job) WithResolvedOptions(maySeeSecrets ...string) (wire.Config, error) {
	config := j.Config
	config.Options = map[string]json.RawMessage{}
	for _, name := range hookspec.Options(config.Group) {
		values := map[string]json.RawMessage{}
		for _, input := range j.Inputs() {
			if !slices.Contains(j.Secrets, input.Name) || slices.Contains(maySeeSecrets, name) {
				values[input.Name] = input.Value
			}
		}
		resolved, missing, err := hookspec.ResolveInputs(j.Config.Options[name], values)
		switch {
		case err != nil:
			return config, fmt.Errorf("options.%s is not JSON", name)
		case len(missing) > 0 && slices.Contains(j.Secrets, missing[0]):
			return config, fmt.Errorf("options.%s cannot take the secret input %q", name, missing[0])
		case len(missing) > 0:
			return config, fmt.Errorf("options.%s needs the input %q, which this run does not have", name, missing[0])
		}
		config.Options[name] = resolved
	}
	return config, nil
}

// mapTexts returns decoded JSON with each string value replaced.
func mapTexts(value any, replace func(string) any) any {
	return MapKeysAndTexts(value, func(key string) string { return key }, replace)
}

// MapKeysAndTexts returns decoded JSON with each key renamed and each string value replaced.
func MapKeysAndTexts(value any, rename func(string) string, replace func(string) any) any {
	switch value := value.(type) {
	case string:
		return replace(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = MapKeysAndTexts(item, rename, replace)
		}
		return list
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, item := range value {
			object[rename(key)] = MapKeysAndTexts(item, rename, replace)
		}
		return object
	}
	return value
}

func textsIn(value any) (texts []string) {
	mapTexts(value, func(text string) any {
		texts = append(texts, text)
		return nil
	})
	return texts
}
