package hot

import (
	"encoding/json"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// Environment is a parsed environment. It leaves out the sections that change nothing once files have been merged.
type Environment struct {
	Parameters        map[string]any `json:"parameters,omitempty"`
	ParameterDefaults map[string]any `json:"parameter_defaults,omitempty"`
	ResourceRegistry  map[string]any `json:"resource_registry,omitempty"`
	EventSinks        []any          `json:"event_sinks,omitempty"`
}

const (
	parametersSection = "parameters"
	defaultsSection   = "parameter_defaults"
	registrySection   = "resource_registry"
	strategiesSection = "parameter_merge_strategies"
	sinksSection      = "event_sinks"
	encryptedSection  = "encrypted_param_names"
)

var sections = []string{parametersSection, defaultsSection, registrySection, strategiesSection, sinksSection, encryptedSection}

// ParseEnvironment reads an environment in YAML or JSON. Its maps are never nil, and hold no nulls at their top.
func ParseEnvironment(text string) (Environment, error) {
	root, err := parseEnvironment([]byte(text))
	if err != nil {
		return Environment{}, err
	}
	object := func(name string) map[string]any {
		section := root.Get(name)
		if section == nil {
			return map[string]any{}
		}
		return section.Filter(func(key string) bool { return section.Get(key) != nil }).Value().(map[string]any)
	}
	environment := Environment{
		Parameters:        object(parametersSection),
		ParameterDefaults: object(defaultsSection),
		ResourceRegistry:  tidyRegistry(object(registrySection)),
	}
	if sinks := root.Get(sinksSection); sinks != nil && len(sinks.Items) > 0 {
		environment.EventSinks = sinks.Value().([]any)
	}
	return environment, nil
}

// Text returns the environment as JSON, or "" if it is empty.
func (e Environment) Text() string {
	if text, _ := json.Marshal(e); string(text) != "{}" {
		return string(text)
	}
	return ""
}

func parseEnvironment(data []byte) (*yaml11.Node, *Error) {
	root, err := parse(data)
	switch {
	case err != nil:
		return nil, err
	case root.IsNull():
		return yaml11.NewMap(1), nil
	case root.Kind != yaml11.Map:
		return nil, errorAt(root.Line, "an environment must be a map with sections such as parameters")
	}
	for _, name := range root.Keys {
		section, wantsList := root.Fields[name], name == sinksSection || name == encryptedSection
		switch {
		case !slices.Contains(sections, name):
			return nil, errorAt(section.Line, "an environment has no section %q; %s", name, suggest.Hint(name, sections))
		case section.IsNull():
		case wantsList && section.Kind != yaml11.List:
			return nil, errorAt(section.Line, "%s must be a list", name)
		case !wantsList && section.Kind != yaml11.Map:
			return nil, errorAt(section.Line, "%s must be a map%s", name, yaml11.UnseenCause([]byte(section.Text)))
		}
	}
	return root, nil
}

// tidyRegistry drops what means nothing: empty maps, the CLI's base_url, and the entry by which Heat maps each nested
// template to itself.
func tidyRegistry(registry map[string]any) map[string]any {
	for key, value := range registry {
		inner, isMap := value.(map[string]any)
		if value == nil || key == "base_url" || isMap && len(tidyRegistry(inner)) == 0 || isTemplateName(key) && value == any(key) {
			delete(registry, key)
		}
	}
	return registry
}
