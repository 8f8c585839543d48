package provider

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework-validators/setvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/setdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type deploymentModel struct {
	ID         types.String `tfsdk:"id"`
	ServerID   types.String `tfsdk:"server_id"`
	InstanceID types.String `tfsdk:"instance_id"`
	Claim      types.String `tfsdk:"claim"`
	runArguments
	runResults
	scopeModel
}

// runResults are what one server's latest run gave.
type runResults struct {
	Status           types.String `tfsdk:"status"`
	StatusReason     types.String `tfsdk:"status_reason"`
	Outputs          types.Map    `tfsdk:"outputs"`
	SensitiveOutputs types.Map    `tfsdk:"sensitive_outputs"`
	Stdout           types.String `tfsdk:"stdout"`
	Stderr           types.String `tfsdk:"stderr"`
	ExitCode         types.Int64  `tfsdk:"exit_code"`
	KeyFingerprint   types.String `tfsdk:"key_fingerprint"`
}

func resultsOf(deployment *deploy.Deployment) runResults {
	results := runResults{
		Status: types.StringValue(deployment.Status), StatusReason: types.StringValue(deployment.Reason),
		Outputs: stringMapValue(nil), SensitiveOutputs: stringMapValue(nil), KeyFingerprint: optionalString(deployment.KeyFingerprint),
	}
	if result := deployment.Result; result != nil {
		results.Outputs, results.SensitiveOutputs = stringMapValue(result.Outputs), stringMapValue(result.SensitiveOutputs)
		results.Stdout, results.Stderr, results.ExitCode = types.StringValue(result.Stdout), types.StringValue(result.Stderr), types.Int64Value(int64(result.ExitCode))
	}
	return results
}

func unknownResults() runResults {
	text, texts := types.StringUnknown(), types.MapUnknown(types.StringType)
	return runResults{text, text, texts, texts, text, text, types.Int64Unknown(), text}
}

func runResultAttributes() map[string]schema.Attribute {
	text := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	}
	return map[string]schema.Attribute{
		"status":        text("`COMPLETE`, `FAILED` or `IN_PROGRESS`, as in Heat."),
		"status_reason": text("Why the deployment has that status."),
		"outputs": schema.MapAttribute{
			Computed: true, ElementType: types.StringType,
			MarkdownDescription: "The declared outputs that the latest run wrote, untrimmed. Values that are not text come as JSON.",
		},
		"sensitive_outputs": schema.MapAttribute{
			Computed: true, Sensitive: true, ElementType: types.StringType,
			MarkdownDescription: "The outputs declared `sensitive`. They are masked in `stdout`, `stderr` and errors.",
		},
		"stdout":          text("The run's standard output. A whole result holds 900,000 bytes; beyond that the beginning is cut, and says so."),
		"stderr":          text("The run's standard error, cut in the same way."),
		"exit_code":       schema.Int64Attribute{Computed: true, MarkdownDescription: "The run's exit code; null if no run has reported."},
		"key_fingerprint": text("The machine's key that the secret inputs are pinned to; null without secrets."),
	}
}

func runArgumentAttributes() map[string]schema.Attribute {
	return map[string]schema.Attribute{
		"name": schema.StringAttribute{
			Required: true, Validators: heatName(),
			MarkdownDescription: "A name of at most 255 characters, unique on each server. Runs that are pending together go in the order of their names. A change runs nothing.",
		},
		"config_id": schema.StringAttribute{
			Required: true, Validators: []validator.String{stringvalidator.LengthBetween(1, heat.MaxServerIDLength)},
			MarkdownDescription: "The software config to run. Another one runs UPDATE, unless its content is the same.",
		},
		"input_values": schema.DynamicAttribute{
			Optional:            true,
			MarkdownDescription: "An object of values for the config's inputs. Each must fit its input's type; text is converted where that loses nothing, and null means the default.",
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
		"on_delete_failure": schema.StringAttribute{
			Optional: true, Computed: true, Default: stringdefault.StaticString(onDeleteFail),
			Validators:          []validator.String{stringvalidator.OneOf(onDeleteFail, onDeleteContinue)},
			MarkdownDescription: "`fail` (the default) keeps the deployment if its DELETE fails; `continue` warns and removes it. Destroy uses the value that was last applied.",
		},
		"secret_inputs_wo": schema.DynamicAttribute{
			Optional: true, Sensitive: true, WriteOnly: true,
			MarkdownDescription: "An object of input values that only the machine can read: they are sealed to its key, and kept out of the plan, state, Heat and Swift. " +
				"Every run gets their current values. They cannot go with `DELETE` or `wait = false`. Needs Terraform or OpenTofu 1.11.",
		},
		"secret_inputs_wo_version": schema.StringAttribute{
			Optional: true, Validators: []validator.String{stringvalidator.LengthBetween(1, heat.MaxNameLength)},
			MarkdownDescription: "Any number or text of at most 255 bytes. Change it to run UPDATE with new secrets. A changed secret alone starts no run.",
		},
	}
}

func runTimeoutsBlock(ctx context.Context) schema.Block {
	const limits = " From `1s` to `720h`. Default: `30m`."
	return timeouts.Block(ctx, timeouts.Opts{
		Create: true, Update: true, Delete: true,
		CreateDescription: "How long the machine has to boot, pick up the run and finish it; then the run is cancelled." + limits,
		UpdateDescription: "The same for an update." + limits,
		DeleteDescription: "The same for DELETE, which is withdrawn after 2 minutes, or two of its polling intervals, if an idle node has not picked it up." + limits,
	})
}

func serverIDValidator() validator.String {
	return stringvalidator.LengthBetween(1, heat.MaxServerIDLength)
}

func (r *deploymentResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := withScope(map[string]schema.Attribute{
		"id":    fixedString("The deployment's id in Heat."),
		"claim": claimAttribute(),
		"server_id": schema.StringAttribute{
			Required: true, Validators: []validator.String{serverIDValidator()}, PlanModifiers: []planmodifier.String{stringplanmodifier.RequiresReplace()},
			MarkdownDescription: "The id of a `heat_node`, or of a server in a Heat stack. A change replaces the deployment.",
		},
		"instance_id": schema.StringAttribute{
			Optional: true, Validators: heatName(),
			MarkdownDescription: "The machine's id as cloud-init knows it, which on Nova is the server's. It makes the deployment wait for the machine, " +
				"keeps other machines with the same user data from taking the run, and replaces the deployment when the machine is replaced.",
		},
	})
	maps.Copy(attributes, runArgumentAttributes())
	maps.Copy(attributes, runResultAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "Runs a software config on a server, waits for it, and gives back its outputs. A failed run fails the apply, and the next apply tries again.\n\n" +
			"~> State holds `input_values`, `stdout`, `stderr` and all outputs, sensitive ones too, and every reader of the project can see them in Heat. " +
			"Pass secrets in `secret_inputs_wo`.",
		Attributes: attributes,
		Blocks:     map[string]schema.Block{"timeouts": runTimeoutsBlock(ctx)},
	}
}
