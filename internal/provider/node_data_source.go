package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type nodeDataSource struct{ dataSourceBase }

type nodeDataModel struct {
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
}

func (d *nodeDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "heat_node"
}

func (d *nodeDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A node and what its agent last reported. What it has not reported is null. The node's user data and URLs are not read.",
		Attributes: withLookup("node", map[string]schema.Attribute{
			"agent_version":   dataText("The version of the agent that runs there."),
			"agent_sha256":    dataText("That agent's SHA-256 digest."),
			"hostname":        dataText("The machine's host name."),
			"instance_id":     dataText("The instance id that cloud-init gave the machine."),
			"key_fingerprint": dataText("The fingerprint of the key that secret inputs are sealed to."),
			"last_report":     dataText("When the machine last reported, in RFC 3339. A healthy agent reports at least every 5 minutes."),
			"error":           dataText("Why the agent could not be installed or upgraded."),
			"pending_runs": schema.ListAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The names of the deployments that are waiting or running on the node, in the order in which they run.",
			},
		}),
	}
}

func (d *nodeDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	const summary = "Cannot read the node"
	var model nodeDataModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	wanted := cmp.Or(model.ID.ValueString(), model.Name.ValueString())
	found, err := d.nodes.Find(ctx, wanted)
	if errors.Is(err, node.ErrGone) {
		err = fmt.Errorf("the project has no node %q", wanted)
	}
	if failed(&resp.Diagnostics, summary, err) {
		return
	}
	status, statusErr := d.nodes.Status(ctx, found.ID)
	runs, _, runsErr := d.nodes.PendingRuns(ctx, found.ID)
	if failed(&resp.Diagnostics, summary, cmp.Or(statusErr, runsErr)) {
		return
	}
	model.ID, model.Name = types.StringValue(found.ID), types.StringValue(found.Name)
	if status != nil {
		model.AgentVersion, model.AgentSHA256 = optionalString(status.AgentVersion), optionalString(status.AgentSHA256)
		model.Hostname, model.InstanceID = optionalString(status.Hostname), optionalString(status.InstanceID)
		model.LastReport, model.Error = types.StringValue(status.Reported.UTC().Format(time.RFC3339)), optionalString(cmp.Or(status.BootError, status.UpgradeError))
		if status.PublicKey != "" {
			model.KeyFingerprint = types.StringValue(wire.Fingerprint(status.PublicKey))
		}
	}
	names := make([]string, len(runs))
	for i, run := range runs {
		names[i] = run.Name
	}
	model.PendingRuns, _ = types.ListValueFrom(ctx, types.StringType, names)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
