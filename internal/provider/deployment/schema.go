package deployment

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

type resourceModel struct {
	ID         types.String `tfsdk:"id"`
	ServerID   types.String `tfsdk:"server_id"`
	InstanceID types.String `tfsdk:"instance_id"`
	Claim      types.String `tfsdk:"claim"`
	Drift      types.String `tfsdk:"drift"`
	runArguments
	runResults
	tf.Scope
}

func (r *Resource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	attributes := tf.WithScope(map[string]schema.Attribute{
		"id":    tf.FixedString("The deployment's id in Heat."),
		"claim": tf.ClaimAttribute(),
		"drift": schema.StringAttribute{
			Computed: true,
			MarkdownDescription: "How the machine's files or its `check` differ from what the latest run left; null if they do not. " +
				"If `actions` has `UPDATE`, the next apply runs that.",
		},
		"server_id": schema.StringAttribute{
			Required: true, Validators: []validator.String{serverIDValidator()},
			MarkdownDescription: "The id of a `heat_node`, or of a server in a Heat stack. A change replaces the deployment. On a stack's server that is planned as an update, and runs nothing if the id turns out the same.",
		},
		"instance_id": schema.StringAttribute{
			Optional: true, Validators: tf.HeatName(),
			MarkdownDescription: "The machine's id as cloud-init knows it, which on Nova is the server's. It makes the deployment wait for the machine, " +
				"keeps other machines with the same user data from taking the run, and replaces the deployment when the machine is replaced.",
		},
	})
	maps.Copy(attributes, runArgumentAttributes())
	maps.Copy(attributes, runResultAttributes())
	resp.Schema = schema.Schema{
		MarkdownDescription: "Puts files on a server and runs a script or a software config there, waits for it, and gives back its outputs. A failed run fails the apply, and the next apply tries again. " +
			"See [Life of a deployment](../guides/deployments.md).\n\n" +
			"~> State holds `input_values`, `stdout`, `stderr` and all outputs, sensitive ones too, and every reader of the project can see `input_values`, plain outputs and the end of each stream in Heat. " +
			"Pass secrets in `secret_inputs_wo`.",
		Attributes: attributes,
		Blocks:     map[string]schema.Block{"timeouts": runTimeoutsBlock(ctx)},
	}
}
