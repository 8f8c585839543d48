package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

const defaultReadyTimeout = 30 * time.Minute

// ReadyResource is heat_node_ready. It exists only in state.
type ReadyResource struct{ tf.ResourceBase }

type readyModel struct {
	ID              types.String   `tfsdk:"id"`
	ServerID        types.String   `tfsdk:"server_id"`
	InstanceID      types.String   `tfsdk:"instance_id"`
	Triggers        types.Dynamic  `tfsdk:"triggers"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`
	Hostname        types.String   `tfsdk:"hostname"`
	AgentVersion    types.String   `tfsdk:"agent_version"`
	CloudInitStatus types.String   `tfsdk:"cloud_init_status"`
	SSHHostKeys     types.List     `tfsdk:"ssh_host_keys"`
	tf.Scope
}

func (r *ReadyResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_node_ready"
}

func (r *ReadyResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	replace := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	resp.Schema = schema.Schema{
		MarkdownDescription: "Waits until a node's agent has reported and cloud-init has ended. It fails if cloud-init did, " +
			"with the module and the end of its output, and warns if cloud-init is only degraded.",
		Attributes: tf.WithScope(map[string]schema.Attribute{
			"id": tf.FixedString("The id of the agent's installation, which changes when the machine is rebuilt or replaced."),
			"server_id": schema.StringAttribute{
				Required: true, Validators: tf.HeatName(), PlanModifiers: replace,
				MarkdownDescription: "The id of a `heat_node`. A change waits again.",
			},
			"instance_id": schema.StringAttribute{
				Optional: true, Validators: tf.HeatName(), PlanModifiers: replace,
				MarkdownDescription: "The machine's id as cloud-init knows it, which on Nova is the server's. " +
					"Without it, any machine with the node's user data may answer, even one that is about to be replaced. A change waits again.",
			},
			"triggers": schema.DynamicAttribute{
				Optional: true, PlanModifiers: []planmodifier.Dynamic{tf.ByContent{Replace: true}},
				MarkdownDescription: "Any value whose change should wait again. Include the server's image, since a new image rebuilds the server under the same id.",
			},
			"hostname":          tf.FixedString("The machine's host name when it became ready."),
			"agent_version":     tf.FixedString("The agent's version at that time."),
			"cloud_init_status": tf.FixedString("`done`, `degraded`, or `absent` where cloud-init is not installed or is disabled."),
			"ssh_host_keys": schema.ListAttribute{
				Computed: true, ElementType: types.StringType, PlanModifiers: []planmodifier.List{listplanmodifier.UseStateForUnknown()},
				MarkdownDescription: "Up to 6 public keys from `/etc/ssh/ssh_host_*_key.pub` at that time, each as `TYPE BASE64`.",
			},
		}),
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "How long the machine has to boot and finish cloud-init. Default: `30m`.",
		})},
	}
}

func (r *ReadyResource) server(model readyModel) run.Server {
	id := model.ServerID.ValueString()
	return run.Server{Channel: r.Nodes.Channel(id), ServerID: id, InstanceID: model.InstanceID.ValueString()}
}

// Create saves nothing if it fails, so that the next plan has it again.
func (r *ReadyResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	const summary = "The machine is not ready"
	var model readyModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	inScope := r.EnterScope(ctx, &model.Scope, &resp.Diagnostics)
	if !inScope {
		return
	}
	ctx, cancel := tf.WithTimeout(ctx, model.Timeouts.Create, defaultReadyTimeout, &resp.Diagnostics)
	defer cancel()
	found, err := r.Nodes.Get(ctx, model.ServerID.ValueString())
	if errors.Is(err, channel.ErrGone) {
		err = fmt.Errorf("server_id %s is not the id of a heat_node in this project; the server's own id goes in instance_id", model.ServerID)
	}
	if tf.Failed(&resp.Diagnostics, summary, err) {
		return
	}
	var upgrade string
	if found.Upgrade != nil {
		upgrade = found.Upgrade.SHA256
	}
	status, warning, err := r.server(model).AwaitReady(ctx, upgrade)
	if tf.Failed(&resp.Diagnostics, summary, err) {
		return
	}
	if warning != "" {
		resp.Diagnostics.AddWarning(fmt.Sprintf("cloud-init is degraded on node %q", found.Name), warning)
	}
	model.ID, model.Hostname, model.AgentVersion = types.StringValue(status.InstallID), types.StringValue(status.Hostname), types.StringValue(status.AgentVersion)
	model.CloudInitStatus, model.SSHHostKeys = types.StringValue(string(status.CloudInit.Status)), stringList(status.SSHHostKeys)
	noteStore(ctx, r.Services, resp.Private, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

// Read forgets a machine that is no longer the one that was ready. It changes no result, so that what depends on them stays.
func (r *ReadyResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	var model readyModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	inScope := r.EnterScope(ctx, &model.Scope, &resp.Diagnostics)
	if !inScope || r.Deployer.IgnoreRebuilds {
		return
	}
	recorded := tf.ReadPrivate[nodePrivate](ctx, req.Private, &resp.Diagnostics)
	err := r.Nodes.CheckStore(ctx, model.ServerID.ValueString(), recorded.Store)
	if tf.Failed(&resp.Diagnostics, "Cannot reach the node", err) {
		return
	}
	status, err := r.Nodes.RecentStatus(ctx, model.ServerID.ValueString())
	if status == nil && err == nil {
		_, err = r.Nodes.Get(ctx, model.ServerID.ValueString())
	}
	if r.Reader.Withheld(ctx, err) {
		return
	}
	if errors.Is(err, channel.ErrGone) || r.server(model).Rebuilt(status, model.ID.ValueString()) {
		resp.State.RemoveResource(ctx)
		return
	}
	tf.Failed(&resp.Diagnostics, "Cannot read the node's status", err)
}

// Update only stores the timeouts.
func (r *ReadyResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (r *ReadyResource) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
