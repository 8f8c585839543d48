package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type model struct {
	tf.RunExtras
	ServerID    types.String  `tfsdk:"server_id"`
	Servers     types.Map     `tfsdk:"servers"`
	ConfigID    types.String  `tfsdk:"config_id"`
	Script      types.String  `tfsdk:"script"`
	InputValues types.Dynamic `tfsdk:"input_values"`
	Secrets     types.Dynamic `tfsdk:"secret_inputs_wo"`
	BatchSize   types.Int64   `tfsdk:"batch_size"`
	MaxFailures types.Int64   `tfsdk:"max_failures"`
	Timeout     types.String  `tfsdk:"timeout"`
}

func (m model) pace() fleet.Pace {
	return fleet.Pace{BatchSize: cmp.Or(int(m.BatchSize.ValueInt64()), defaultBatchSize), MaxFailures: int(m.MaxFailures.ValueInt64())}
}

// validate makes the checks that need no cloud, on what is known.
func (m model) validate(diags *diag.Diagnostics) {
	if m.ServerID.IsNull() && m.Servers.IsNull() {
		diags.AddAttributeError(path.Root("server_id"), "Missing argument", "Give server_id or servers.")
	} else if tf.IsSet(m.ServerID) && tf.IsSet(m.Servers) {
		diags.AddAttributeError(path.Root("server_id"), "Conflicting arguments", "Give server_id or servers, not both.")
	}
	servers, labels := tf.StringMap(m.Servers), map[string]string{}
	for _, label := range slices.Sorted(maps.Keys(servers)) {
		if first, twice := labels[servers[label]]; twice {
			tf.Invalid(diags, path.Root("servers"), fmt.Errorf("has one server as both %q and %q, so the run would happen there twice", first, label))
		}
		labels[servers[label]] = label
	}
	if given := m.Given(); tf.IsSet(m.ConfigID) && len(given) > 0 {
		diags.AddAttributeError(path.Root(given[0]), "Conflicting arguments", given[0]+" goes with script. Beside config_id, give it to the heat_software_config.")
	}
	m.Validate(wire.GroupScript, diags)
	if tf.IsSet(m.Script) {
		hasFiles := !tf.Underlying(m.Files).IsNull()
		err := hookspec.CheckScriptNotEmpty(m.Script.ValueString(), hasFiles)
		tf.Failed(diags, "Nothing to run", err)
	}

	inputs, secrets := m.values(diags)
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		if _, twice := inputs[name]; twice {
			tf.Invalid(diags, path.Root("secret_inputs_wo"), fmt.Errorf("and input_values both give the input %q", name))
		}
	}
	if tf.Underlying(m.InputValues).IsUnknown() || tf.Underlying(m.Secrets).IsUnknown() {
		return
	}
	for _, file := range m.InputFiles() {
		for _, input := range file.Inputs() {
			_, plain := inputs[input]
			_, secret := secrets[input]
			if !plain && !secret {
				tf.Invalid(diags, path.Root("files"), fmt.Errorf("takes %q from the input %q, which neither input_values nor secret_inputs_wo gives", file.Path, input))
			}
		}
	}
}

func (m model) values(diags *diag.Diagnostics) (inputs, secrets map[string]any) {
	return tf.InputValues(diags, "input_values", m.InputValues), tf.InputValues(diags, "secret_inputs_wo", m.Secrets)
}

// source returns the config to run.
func (m model) source(ctx context.Context, configs *softwareconfig.Configs, extras wire.Extras) (softwareconfig.Source, error) {
	if !tf.IsSet(m.ConfigID) {
		return softwareconfig.Inline(typeName, m.Script.ValueString(), extras), nil
	}
	stored, err := configs.Get(ctx, m.ConfigID.ValueString())
	if openstack.IsNotFound(err) {
		err = fmt.Errorf("there is no software config with the id %s in this project", m.ConfigID)
	}
	return softwareconfig.SourceOf(stored), err
}

// request returns what each server is to run, as far as that is known, and reports what would stop it.
func (m model) request(source softwareconfig.Source, diags *diag.Diagnostics) oneoff.Request {
	inputs, secrets := m.values(diags)
	content, err := oneoff.Prepare(source, inputs, secrets)
	if wrong, ok := errors.AsType[*softwareconfig.InputError](err); ok {
		argument := "input_values"
		if _, secret := secrets[wrong.Name]; secret {
			argument = "secret_inputs_wo"
		}
		diags.AddAttributeError(path.Root(argument), "Invalid "+argument, tf.SentenceEnd(err.Error()))
	} else {
		tf.Failed(diags, cannotRun, err)
	}
	return oneoff.Request{Name: source.Name, Content: content, Secrets: secrets, Timeout: cmp.Or(tf.Duration(m.Timeout), defaultTimeout)}
}

func (m model) warnOfMisspellings(source softwareconfig.Source, diags *diag.Diagnostics) {
	var declared, warnings []string
	for _, input := range source.Inputs {
		declared = append(declared, input.Name)
	}
	inputs, secrets := m.values(diags)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(inputs)), slices.Sorted(maps.Keys(secrets))) {
		if nearest := suggest.Nearest(name, declared); nearest != "" && !slices.Contains(declared, name) {
			warnings = append(warnings, fmt.Sprintf("The config %q declares no input %q, so it is passed on as it is; did you mean %q?", source.Name, name, nearest))
		}
	}
	if len(warnings) > 0 {
		diags.AddAttributeWarning(path.Root("input_values"), "An input may be misspelt", tf.JoinWarnings(warnings))
	}
}
