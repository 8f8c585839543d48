package hot

import (
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// Template is a parsed template, in the types of package jsonvalue.
type Template map[string]any

var versionKeys = []string{"heat_template_version", "HeatTemplateFormatVersion", "AWSTemplateFormatVersion"}

// ParseTemplate reads a template in YAML or JSON.
func ParseTemplate(text string) (Template, error) {
	root, err := parseTemplate([]byte(text))
	if err != nil {
		return nil, err
	}
	return root.Value().(map[string]any), nil
}

func parseTemplate(data []byte) (*yaml11.Node, *Error) {
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(versionKeys, func(key string) bool { return root.Get(key) != nil }) {
		return nil, errorAt(root.Line, "not a Heat template: heat_template_version is missing")
	}
	return root, nil
}

// asTemplate returns nil unless a file's text is a template. Most other files are ruled out without parsing.
func asTemplate(text string) *yaml11.Node {
	decoded := charset.Decode(text)
	if !slices.ContainsFunc(versionKeys, func(key string) bool { return strings.Contains(decoded, key) }) {
		return nil
	}
	root, _ := parseTemplate([]byte(text))
	return root
}

func isTemplateName(name string) bool {
	return strings.HasSuffix(name, ".yaml") || strings.HasSuffix(name, ".template")
}

// isReference tells whether a template's field names a file. Like the OpenStack CLI, it does not ask where the field stands.
func isReference(key, value string) bool {
	return key == "get_file" || key == "type" && isTemplateName(value)
}

// isRegistryReference tells whether a field of a resource_registry names a file, rather than a type or a setting.
func isRegistryReference(key, value string) bool {
	return key != "base_url" && key != "hooks" && key != "restricted_actions" && !strings.Contains(value, "::")
}

// Parameters returns what the template declares.
func (t Template) Parameters() map[string]Parameter {
	section, typeKey, defaultKey, hiddenKey := "parameters", "type", "default", "hidden"
	if t["heat_template_version"] == nil {
		section, typeKey, defaultKey, hiddenKey = "Parameters", "Type", "Default", "NoEcho"
	}
	declarations, _ := t[section].(map[string]any)
	parameters := make(map[string]Parameter, len(declarations))
	for name, declaration := range declarations {
		fields, _ := declaration.(map[string]any)
		typeName, _ := fields[typeKey].(string)
		hidden, _ := pythonText(fields[hiddenKey])
		parameters[name] = Parameter{
			Type:    ParameterType(strings.ToLower(strings.Replace(typeName, "CommaDelimitedList", string(List), 1))),
			Default: fields[defaultKey],
			Hidden:  strings.EqualFold(hidden, "true"),
		}
	}
	return parameters
}
