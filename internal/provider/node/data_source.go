package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// DataSource is the data source heat_node.
type DataSource struct{ tf.DataSourceBase }

type dataSourceModel struct {
	ID             types.String `tfsdk:"id"`
	Name           types.String `tfsdk:"name"`
	AgentVersion   types.String `tfsdk:"agent_version"`
	AgentSHA256    types.String `tfsdk:"agent_sha256"`
	Hostname       types.String `tfsdk:"hostname"`
	InstanceID     types.String `tfsdk:"instance_id"`
	KeyFingerprint types.String `tfsdk:"key_fingerprint"`
	LastReport     types.String `tfsdk:"last_report"`
	Error          types.String `tfsdk:"error"`
	PendingRuns    types.List   `tfsdk:"pending_runs"`

	CloudInitStatus types.String `tfsdk:"cloud_init_status"`
	CloudInitErrors types.List   `tfsdk:"cloud_init_errors"`
}

func (d *DataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "heat_node"
}

func (d *DataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A node and what its agent last reported. What it has not reported is null. The node's user data and URLs are not read.\n\n" +
			"~> It fails with only the `reader` role, unless the object store lets that role read.",
		Attributes: tf.WithLookup("node", map[string]schema.Attribute{
			"agent_version":   tf.DataString("The version of the agent that runs there."),
			"agent_sha256":    tf.DataString("That agent's SHA-256 digest."),
			"hostname":        tf.DataString("The machine's host name."),
			"instance_id":     tf.DataString("The instance id that cloud-init gave the machine."),
			"key_fingerprint": tf.DataString("The fingerprint of the key that secret inputs are sealed to."),
			"last_report":     tf.DataString("When the machine last reported, in RFC 3339. A healthy agent reports at least every 5 minutes."),
			"error":           tf.DataString("Why the agent could not be installed or upgraded."),
			"cloud_init_status": tf.DataString("`running`, `done`, `degraded`, `error`, or `absent` where cloud-init is not installed or is disabled. " +
				"Null with an agent of 0.2.0 or before, which does not report it."),
			"cloud_init_errors": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "cloud-init's first 8 errors, each with its module, or its warnings if it is `degraded`.",
			},
			"pending_runs": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The names of the deployments that are waiting or running on the node, in the order in which they run.",
			},
		}),
	}
}

func (d *DataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	const summary = "Cannot read the node"
	var model dataSourceModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	wanted := cmp.Or(model.ID.ValueString(), model.Name.ValueString())
	found, err := d.Nodes.Find(ctx, wanted)
	if errors.Is(err, channel.ErrGone) {
		err = fmt.Errorf("the project has no node %q", wanted)
	}
	if d.Reader.Refused(ctx, err) { // a saved plan would keep whatever stood in for the node's id, and apply that
		err = fmt.Errorf("all that is known of a node is in the object store, and a data source has no state to fall back on. For read-only plans, "+
			"take the node's id from a variable or from the outputs of its own state, and keep this data source in a check block.\n\nThe cause: %w", err)
	}
	if tf.Failed(&resp.Diagnostics, summary, err) {
		return
	}
	status, statusErr := d.Nodes.Status(ctx, found.ID)
	runs, _, runsErr := d.Nodes.PendingRuns(ctx, found.ID)
	if tf.Failed(&resp.Diagnostics, summary, cmp.Or(statusErr, runsErr)) {
		return
	}
	model.ID, model.Name = types.StringValue(found.ID), types.StringValue(found.Name)
	if status != nil {
		model.AgentVersion, model.AgentSHA256 = tf.OptionalString(status.AgentVersion), tf.OptionalString(status.AgentSHA256)
		model.Hostname, model.InstanceID = tf.OptionalString(status.Hostname), tf.OptionalString(status.InstanceID)
		model.LastReport, model.Error = types.StringValue(status.Reported.UTC().Format(time.RFC3339)), tf.OptionalString(cmp.Or(status.BootError, status.UpgradeError))
		if result := status.CloudInit; result != nil {
			model.CloudInitStatus, model.CloudInitErrors = types.StringValue(string(result.Status)), stringList(result.Errors)
		}
		if status.PublicKey != "" {
			model.KeyFingerprint = types.StringValue(wire.Fingerprint(status.PublicKey))
		}
	}
	names := make([]string, len(runs))
	for i, run := range runs {
		names[i] = run.Name
	}
	model.PendingRuns = stringList(names)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
