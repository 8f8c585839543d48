package deployment

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/setdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func runArgumentAttributes() map[string]schema.Attribute {
	return tf.WithExtras(map[string]schema.Attribute{
		"name": schema.StringAttribute{
			Required: true, Validators: tf.HeatName(),
			MarkdownDescription: "A name of at most 255 characters, unique on each server. Runs that are pending together go in the order of their names. A change runs nothing.",
		},
		"script": schema.StringAttribute{
			Optional: true, PlanModifiers: []planmodifier.String{tf.ScriptContent},
			MarkdownDescription: "A script to run, in place of `config_id`. Its inputs are environment variables, and each file `$heat_outputs_path.NAME` that it writes is an output. " +
				"With its inputs it may take 1 MiB. With `files` it can be left out. A change runs UPDATE.",
		},
		"config_id": schema.StringAttribute{
			Optional: true, Validators: []validator.String{stringvalidator.LengthBetween(1, heat.MaxServerIDLength)},
			MarkdownDescription: "The software config to run, in place of `script`, `files` and their settings. Another one runs UPDATE, unless its content is the same.",
		},
		"input_values": schema.DynamicAttribute{
			Optional:            true,
			MarkdownDescription: "An object of values for the inputs. Where a config declares the input, the value must fit its type; text is converted where that loses nothing, and null means the default.",
		},
		"actions": schema.SetAttribute{
			Optional: true, Computed: true, ElementType: types.StringType, Default: setdefault.StaticValue(actionSet(defaultActions)),
			Validators: []validator.Set{
				setvalidator.SizeAtLeast(1), setvalidator.NoNullValues(),
				setvalidator.ValueStringsAre(stringvalidator.OneOf(wire.ActionCreate, wire.ActionUpdate, wire.ActionDelete)),
			},
			MarkdownDescription: "When to run: any of `CREATE`, `UPDATE` and `DELETE`. The run sees which as `deploy_action`. A component config's own actions take their place. Default: `CREATE` and `UPDATE`.",
		},
		"triggers": schema.DynamicAttribute{
			Optional:            true,
			MarkdownDescription: "Any value whose change should run UPDATE. It is stored in Heat, and is not given to the run.",
		},
		"wait": schema.BoolAttribute{
			Optional: true, Computed: true, Default: booldefault.StaticBool(true),
			MarkdownDescription: "Wait for the result. If false, the machine has 30 days to take the run, and a later refresh brings the result in. DELETE, and an earlier run that has started, are always waited for. Default: true.",
		},
		"on_failure": schema.StringAttribute{
			Optional: true, Validators: []validator.String{stringvalidator.OneOf(onFailureFail, onFailureRollBack)},
			MarkdownDescription: "`fail` (the default) leaves a server as a failed UPDATE left it. `rollback` then runs the last content that succeeded there, and the apply fails or warns all the same. " +
				"It needs a `heat_node`, and cannot go with `wait = false`. See [Releases](../guides/releases.md).",
		},
		"on_delete_failure": schema.StringAttribute{
			Optional: true, Computed: true, Default: stringdefault.StaticString(onDeleteFail),
			Validators: []validator.String{stringvalidator.OneOf(onDeleteFail, onDeleteContinue)},
			MarkdownDescription: "`fail` (the default) keeps the deployment if its DELETE fails or cannot start; `continue` warns and removes it. Destroy uses the value that was last applied. " +
				"Under `continue`, a wrong input value fails the apply and not the plan, which would block a destroy too.",
		},
		"secret_inputs_wo": schema.DynamicAttribute{
			Optional: true, Sensitive: true, WriteOnly: true,
			MarkdownDescription: "An object of input values that only the machine can read: they reach the object store sealed to its key, and are not in the plan, state or Heat. " +
				"Every run gets their current values. They need `secret_inputs_wo_version`, and cannot go with `wait = false`. `DELETE` gets those of the last run. Needs Terraform or OpenTofu 1.11.",
		},
		"secret_inputs_from": secretsFromAttribute(),
		"secret_inputs_wo_version": schema.StringAttribute{
			Optional: true, Validators: []validator.String{stringvalidator.LengthBetween(1, heat.MaxNameLength)},
			MarkdownDescription: "Any number or text of at most 255 bytes. Change it to run UPDATE with new secrets. A changed secret alone starts no run.",
		},
	})
}

func runTimeoutsBlock(ctx context.Context) schema.Block {
	const limits = " From `1s` to `720h`. Default: `30m`."
	return timeouts.Block(ctx, timeouts.Opts{
		Create: true, Update: true, Delete: true,
		CreateDescription: "How long the machine has to boot, pick up the run and finish it; then the run is cancelled. The upload of files does not count." + limits,
		UpdateDescription: "The same for an update." + limits,
		DeleteDescription: "The same for DELETE, which is skipped with a warning if [the machine is gone](../guides/deployments.md#delete-on-a-machine-that-is-gone)." + limits,
	})
}

func serverIDValidator() validator.String {
	return stringvalidator.LengthBetween(1, heat.MaxServerIDLength)
}
