package softwareconfig

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// configModel is shared by the resource and the data source.
type configModel struct {
	ID      types.String  `tfsdk:"id"`
	Name    types.String  `tfsdk:"name"`
	Group   types.String  `tfsdk:"group"`
	Config  types.Dynamic `tfsdk:"config"`
	Inputs  types.Dynamic `tfsdk:"inputs"`
	Outputs types.Dynamic `tfsdk:"outputs"`
	Options types.Dynamic `tfsdk:"options"`
}

var (
	inputsContent  = tf.ByContent{Replace: true, Meaning: func(value any) (any, error) { return readDeclarations(value, inputKind) }}
	outputsContent = tf.ByContent{Replace: true, Meaning: func(value any) (any, error) { return readDeclarations(value, outputKind) }}
	optionsContent = tf.ByContent{Replace: true, Meaning: tf.ObjectMeaning}
)

// configContent takes two configs of a group for the same if only the way their files were saved differs.
func configContent(group string) tf.ByContent {
	return tf.ByContent{Replace: true, Meaning: func(value any) (any, error) {
		if value == nil {
			value = ""
		}
		return jsonvalue.Decode(hookspec.Clean(wire.Config{Group: group, Config: wire.Encode(value)}))
	}}
}

// configModifier is configContent for the planned group.
type configModifier struct{ tf.ByContent }

func (configModifier) PlanModifyDynamic(ctx context.Context, req planmodifier.DynamicRequest, resp *planmodifier.DynamicResponse) {
	var group types.String
	resp.Diagnostics.Append(req.Plan.GetAttribute(ctx, path.Root("group"), &group)...)
	configContent(group.ValueString()).PlanModifyDynamic(ctx, req, resp)
}

// source converts what is known of the model, and reports each argument that is wrong.
func (m configModel) source(diags *diag.Diagnostics) softwareconfig.Source {
	source := softwareconfig.Source{Config: wire.Config{Name: m.Name.ValueString(), Group: m.Group.ValueString(), Options: map[string]json.RawMessage{}}}
	read := func(name string, value attr.Value, use func(value any) error) {
		parts, err := tf.KnownParts(value)
		if err == nil {
			err = use(parts)
		}
		tf.Invalid(diags, path.Root(name), err)
	}
	read("config", m.Config, func(value any) (err error) {
		switch value.(type) {
		case nil:
			value = "" // a script that does nothing, beside files
		case bool, json.Number:
			return fmt.Errorf("is %s; it must be text, or an object for a structured config", jsonvalue.Kind(value))
		}
		source.Config.Config, err = wire.Marshal(value)
		return err
	})
	read("inputs", m.Inputs, func(value any) error {
		inputs, err := readDeclarations(value, inputKind)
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
		outputs, err := readDeclarations(value, outputKind)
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
		options, err := tf.ObjectEntries(value)
		for name, option := range options {
			if slices.Contains(softwareconfig.ReservedOptions, name) {
				return fmt.Errorf("has the key %q, which the provider keeps for itself", name)
			}
			source.Options[name], _ = wire.Marshal(option)
		}
		return err
	})
	return source
}

// validate makes the checks that need no cloud.
func (m resourceModel) validate(diags *diag.Diagnostics) {
	if m.Group.IsNull() {
		m.Group = types.StringValue(wire.GroupScript)
	}
	if m.Config.IsNull() && (m.Files.IsNull() || tf.IsSet(m.Group) && m.Group.ValueString() != wire.GroupScript) {
		diags.AddAttributeError(path.Root("config"), "Missing argument", `Give config. Only a config of the group "script" that has files can do without.`)
	}
	m.Validate(m.Group.ValueString(), diags)
	settings := m.Settings()
	if !m.Files.IsNull() {
		settings.Files = strings.Repeat("0", 2*sha256.Size) // as long as the digest will be
	}
	source := m.source(diags).WithExtras(settings)
	if diags.HasError() {
		return
	}
	if err := heat.CheckConfigSize(source.Stored()); err != nil {
		diags.AddAttributeError(path.Root("config"), "The software config is too large", tf.Describe(err)+". Ship large content in files instead.")
	}
	if !tf.IsWhollyKnown(m.Group, m.Config, m.Outputs, m.Options) {
		return
	}
	if err := cmp.Or(hookspec.Check(source.Config), hookspec.CheckExtras(source.Config)); err != nil {
		diags.AddAttributeError(path.Root("config"), fmt.Sprintf("Invalid config for the group %q", source.Group), err.Error())
	}
}

// checkUnread refuses settings that the hook would ignore. A config that exists only gets a warning, since an error
// in its plan would also stop a refresh and a destroy.
func (m configModel) checkUnread(exists bool, diags *diag.Diagnostics) {
	source := m.source(diags)
	if diags.HasError() || !tf.IsWhollyKnown(m.Group) || source.Group == wire.GroupComponent && !tf.IsWhollyKnown(m.Config) {
		return // checked when Terraform plans again in the apply
	}
	add := diags.AddError
	if exists {
		add = diags.AddWarning
	}
	if err := hookspec.CheckUnread(source.Config); err != nil {
		add(fmt.Sprintf("The config %q has a setting that no hook reads", source.Name), err.Error())
	}
}

// refresh copies a config from Heat into an empty model.
func (m *configModel) refresh(source softwareconfig.Source) {
	inputs, outputs := map[string]declaration{}, map[string]declaration{}
	for _, input := range source.Inputs {
		value, _ := jsonvalue.Decode(input.Default)
		inputs[input.Name] = declaration{Type: omitDefaultType(input.Type), Description: input.Description, Default: value, ReplaceOnChange: input.ReplaceOnChange}
	}
	for _, output := range source.Outputs {
		outputs[output.Name] = declaration{
			Type: omitDefaultType(output.Type), Description: output.Description, ErrorOutput: output.ErrorOutput,
			Sensitive: slices.Contains(source.SensitiveOutputs, output.Name),
		}
	}
	m.ID, m.Name, m.Group = types.StringValue(source.ID), types.StringValue(source.Name), types.StringValue(source.Group)
	if source.Extras().Files == "" || wire.Text(source.Config.Config) != "" {
		m.Config = tf.DynamicFrom(source.Config.Config)
	}
	m.Inputs, m.Outputs = tf.OptionalObject(inputs), tf.OptionalObject(outputs)
	m.Options = tf.OptionalObject(source.WithExtras(wire.Extras{}).Options)
}
