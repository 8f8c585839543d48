package provider

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// softwareConfigModel is shared by the resource and the data source.
type softwareConfigModel struct {
	ID      types.String  `tfsdk:"id"`
	Name    types.String  `tfsdk:"name"`
	Group   types.String  `tfsdk:"group"`
	Config  types.Dynamic `tfsdk:"config"`
	Inputs  types.Dynamic `tfsdk:"inputs"`
	Outputs types.Dynamic `tfsdk:"outputs"`
	Options types.Dynamic `tfsdk:"options"`
}

// declaration is one entry of inputs or outputs. Its JSON leaves out all defaults, and so is its meaning.
type declaration struct {
	Type            string `json:"type,omitempty"`
	Description     string `json:"description,omitempty"`
	Default         any    `json:"default,omitempty"`
	ReplaceOnChange bool   `json:"replace_on_change,omitempty"`
	ErrorOutput     bool   `json:"error_output,omitempty"`
	Sensitive       bool   `json:"sensitive,omitempty"`
}

var (
	inputKeys  = []string{"type", "description", "default", "replace_on_change"}
	outputKeys = []string{"type", "description", "error_output", "sensitive"}

	configContent  = byContent{replace: true}
	inputsContent  = byContent{replace: true, meaning: func(value any) (any, error) { return readDeclarations(value, inputKeys) }}
	outputsContent = byContent{replace: true, meaning: func(value any) (any, error) { return readDeclarations(value, outputKeys) }}
	optionsContent = byContent{replace: true, meaning: objectMeaning}
)

// readDeclarations reads a jsonvalue from knownParts. Errors continue a sentence that starts with the argument's name.
func readDeclarations(value any, keys []string) (map[string]declaration, error) {
	entries, err := objectEntries(value)
	if err != nil {
		return nil, fmt.Errorf("%w, such as { port = { type = \"Number\" } }", err)
	}
	declarations := map[string]declaration{}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := deploy.CheckName(name); err != nil {
			return nil, fmt.Errorf("has the entry %q, but %w", name, err)
		}
		if declarations[name], err = readDeclaration(entries[name], keys); err != nil {
			return nil, fmt.Errorf("entry %q %w", name, err)
		}
	}
	return declarations, nil
}

func readDeclaration(value any, keys []string) (d declaration, err error) {
	if value == (unknownPart{}) {
		return d, nil
	}
	fields, isObject := value.(map[string]any)
	if !isObject {
		return d, fmt.Errorf("is %s; it must be an object with any of %s, or just {}", jsonvalue.Kind(value), strings.Join(keys, ", "))
	}
	if err := checkKeys(fields, keys...); err != nil {
		return d, err
	}
	read := func(key, kind string) any {
		if hasUnknownPart(fields[key]) {
			return nil
		}
		coerced, problem := deploy.Coerce(kind, fields[key])
		if problem != nil && key == "default" {
			err = errors.Join(err, problem)
		} else if problem != nil {
			err = errors.Join(err, fmt.Errorf("has %s for %s", jsonvalue.Kind(fields[key]), key))
		}
		return coerced
	}
	d.Type, _ = read("type", wire.TypeString).(string)
	if d.Type != "" && !slices.Contains(deploy.Types, d.Type) {
		return d, fmt.Errorf("has the unknown type %q; %s", d.Type, suggest.Hint(d.Type, deploy.Types))
	}
	if !hasUnknownPart(fields["type"]) {
		d.Default = read("default", d.Type)
	}
	d.Type = omitString(d.Type)
	d.Description, _ = read("description", wire.TypeString).(string)
	d.ReplaceOnChange, _ = read("replace_on_change", wire.TypeBoolean).(bool)
	d.ErrorOutput, _ = read("error_output", wire.TypeBoolean).(bool)
	d.Sensitive, _ = read("sensitive", wire.TypeBoolean).(bool)
	return d, err
}

func omitString(kind string) string {
	if kind == wire.TypeString {
		return ""
	}
	return kind
}

// source converts what is known of the model, and reports each argument that is wrong.
func (m softwareConfigModel) source(diags *diag.Diagnostics) deploy.Source {
	source := deploy.Source{Config: wire.Config{Name: m.Name.ValueString(), Group: m.Group.ValueString(), Options: map[string]json.RawMessage{}}}
	read := func(name string, value attr.Value, use func(value any) error) {
		parts, err := knownParts(value)
		if err == nil {
			err = use(parts)
		}
		invalid(diags, path.Root(name), err)
	}
	read("config", m.Config, func(value any) (err error) {
		switch value.(type) {
		case bool, json.Number:
			return fmt.Errorf("is %s; it must be text, or an object for a structured config", jsonvalue.Kind(value))
		}
		source.Config.Config, err = wire.Marshal(value)
		return err
	})
	read("inputs", m.Inputs, func(value any) error {
		inputs, err := readDeclarations(value, inputKeys)
		for _, name := range slices.Sorted(maps.Keys(inputs)) {
			d := inputs[name]
			input := wire.Input{Name: name, Type: cmp.Or(d.Type, wire.TypeString), Description: d.Description, ReplaceOnChange: d.ReplaceOnChange}
			if d.Default != nil {
				input.Default, _ = wire.Marshal(d.Default)
			}
			source.Inputs = append(source.Inputs, input)
		}
		return err
	})
	read("outputs", m.Outputs, func(value any) error {
		outputs, err := readDeclarations(value, outputKeys)
		for _, name := range slices.Sorted(maps.Keys(outputs)) {
			d := outputs[name]
			source.Outputs = append(source.Outputs, wire.Output{Name: name, Type: cmp.Or(d.Type, wire.TypeString), Description: d.Description, ErrorOutput: d.ErrorOutput})
			if d.Sensitive {
				source.SensitiveOutputs = append(source.SensitiveOutputs, name)
			}
		}
		return err
	})
	read("options", m.Options, func(value any) error {
		options, err := objectEntries(value)
		for name, option := range options {
			if slices.Contains(deploy.ReservedOptions, name) {
				return fmt.Errorf("has the key %q, which the provider keeps for itself", name)
			}
			source.Options[name], _ = wire.Marshal(option)
		}
		return err
	})
	return source
}

// validate adds the checks that need no cloud.
func (m softwareConfigModel) validate(diags *diag.Diagnostics) {
	source := m.source(diags)
	if diags.HasError() {
		return
	}
	if err := heat.CheckConfigSize(source.Stored()); err != nil {
		diags.AddAttributeError(path.Root("config"), "The software config is too large", describe(err)+". Have the script fetch large files instead.")
	}
	if m.Group.IsNull() {
		source.Group = wire.GroupScript
	}
	if !isWhollyKnown(m.Group, m.Config, m.Outputs, m.Options) {
		return
	}
	if err := wire.CheckHookConfig(source.Config); err != nil {
		diags.AddAttributeError(path.Root("config"), fmt.Sprintf("Invalid config for the group %q", source.Group), err.Error())
	}
	for _, warning := range wire.HookWarnings(source.Config) {
		diags.AddAttributeWarning(path.Root("options"), "An option may be misspelt", warning)
	}
}

// refresh takes in what Heat has, and keeps the model's spelling where that means the same.
func (m *softwareConfigModel) refresh(source deploy.Source) {
	inputs, outputs := map[string]declaration{}, map[string]declaration{}
	for _, input := range source.Inputs {
		value, _ := jsonvalue.Decode(input.Default)
		inputs[input.Name] = declaration{Type: omitString(input.Type), Description: input.Description, Default: value, ReplaceOnChange: input.ReplaceOnChange}
	}
	for _, output := range source.Outputs {
		outputs[output.Name] = declaration{
			Type: omitString(output.Type), Description: output.Description, ErrorOutput: output.ErrorOutput,
			Sensitive: slices.Contains(source.SensitiveOutputs, output.Name),
		}
	}
	m.ID, m.Name, m.Group = types.StringValue(source.ID), types.StringValue(source.Name), types.StringValue(source.Group)
	m.Config = refreshed(configContent, m.Config, dynamicFrom(source.Config.Config))
	m.Inputs = refreshed(inputsContent, m.Inputs, optionalObject(inputs))
	m.Outputs = refreshed(outputsContent, m.Outputs, optionalObject(outputs))
	m.Options = refreshed(optionsContent, m.Options, optionalObject(source.Options))
}
