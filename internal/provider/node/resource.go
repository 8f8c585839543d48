// Package node holds the resources heat_node and heat_node_ready, the data sources heat_node and heat_agent, and the
// ephemeral resource heat_node_file.
package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// Resource is heat_node.
type Resource struct{ tf.ResourceBase }

var (
	_ resource.ResourceWithModifyPlan     = (*Resource)(nil)
	_ resource.ResourceWithValidateConfig = (*Resource)(nil)
	_ resource.ResourceWithImportState    = (*Resource)(nil)
)

func (r *Resource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_node"
}

func (r *Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var environment types.Map
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("environment"), &environment)...)
	tf.Invalid(&resp.Diagnostics, path.Root("environment"), artifact.CheckEnvironment(tf.StringMap(environment)))
}

func (r *Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if r.Services != nil && !req.State.Raw.IsNull() {
		r.HasNodes.Store(true)
	}
	if req.Plan.Raw.IsNull() {
		return
	}
	var agent types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("agent"), &agent)...)
	if tf.IsSet(agent) {
		_, err := artifact.ParseRef(agent.ValueString())
		tf.Invalid(&resp.Diagnostics, path.Root("agent"), err)
	}
	if req.State.Raw.IsNull() {
		r.planCreate(ctx, &resp.Diagnostics)
		return
	}
	config, plan, state, _ := tf.ReadPlan[resourceModel](ctx, req, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	if config.Name.IsNull() && tf.IsSet(plan.NamePrefix) && strings.HasPrefix(state.Name.ValueString(), plan.NamePrefix.ValueString()) {
		plan.Name = state.Name
	}
	private := tf.ReadPrivate[nodePrivate](ctx, req.Private, &resp.Diagnostics)
	if private.RenewalDue {
		plan.URLsValidUntil = types.StringUnknown()
		resp.Diagnostics.AddWarning("A renewal of URLs changes no user_data", fmt.Sprintf(
			"This plan renews the URLs of node %s in place. Terraform puts off any data source that refers to a changing node, such as "+
				"cloudinit_config, and may then plan to replace a server. If it does, apply the node alone with -target first.", state.Name))
	} else if private.Store == "" && state.URLsValidUntil.IsNull() {
		plan.URLsValidUntil = state.URLsValidUntil
	}
	sameEnvironment := tf.IsWhollyKnown(plan.Environment) && maps.Equal(tf.StringMap(plan.Environment), tf.StringMap(state.Environment))
	newMirror := tf.IsSet(plan.AgentURL) && !plan.AgentURL.Equal(state.AgentURL) && !plan.UpgradeAgent.ValueBool()
	switch {
	case !sameEnvironment:
		resp.RequiresReplace.Append(path.Root("environment"))
		resp.Diagnostics.AddWarning("A new environment replaces the node", fmt.Sprintf(
			"The environment of node %s is part of its user_data, so its machine must be rebuilt or adopted again. "+
				"To keep both, add environment to ignore_changes and edit /etc/heat-agent/environment on the machine.", state.Name))
	case node.ChangesArch(state.Agent.ValueString(), plan.Agent.ValueString()):
		resp.RequiresReplace.Append(path.Root("agent"))
	case state.Agent.IsNull() != plan.Agent.IsNull() || newMirror:
		resp.Diagnostics.AddWarning("The node's user_data stays as it is", fmt.Sprintf(
			"Changed user data would rebuild the machine, so node %s keeps the boot script that it was made with. "+
				"To boot with the new agent settings, replace the node with `terraform apply -replace`.", state.Name))
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// planCreate refuses a node on plain HTTP before a replacement has destroyed the old one. Whatever keeps it from
// asking the cloud is left to Create, and so is a first plan, which does not sign in.
func (r *Resource) planCreate(ctx context.Context, diags *diag.Diagnostics) {
	if r.Services == nil || !r.HasNodes.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	err := r.Nodes.CheckTransport(ctx)
	if _, refused := errors.AsType[*node.PlainHTTPError](err); refused {
		tf.Failed(diags, "Cannot create the node", err)
	}
}

func (r *Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model resourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	inScope := r.EnterScope(ctx, &model.Scope, &resp.Diagnostics)
	if !inScope {
		return
	}
	var made *node.Node
	err := r.Deletes.CreateAfter(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
		defer cancel()
		made, err = r.Nodes.Create(ctx, model.spec())
		return err
	})
	if made != nil {
		model.setFrom(made)
		model.Claim = types.StringValue(made.Claim)
		model.URLsValidUntil = dateOrNull(made.RenewedUntil)
		noteStore(ctx, r.Services, resp.Private, &resp.Diagnostics)
		if made.AuthorityWarning != "" {
			resp.Diagnostics.AddWarning("The node may lack a certificate authority", made.AuthorityWarning)
		}
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
	tf.FailedToCreate(&resp.Diagnostics, "Cannot create the node", "heat_node", err)
}

func (r *Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	r.HasNodes.Store(true)
	const summary = "Cannot read the node"
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	var model resourceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	inScope := r.EnterScope(ctx, &model.Scope, &resp.Diagnostics)
	if !inScope {
		return
	}
	find := r.Nodes.Get
	if model.Name.IsNull() { // an import, which may give a name
		find = r.Nodes.Find
	} else if !r.isInReach(ctx, model, req.Private, &resp.Diagnostics) {
		return
	}
	found, err := find(ctx, model.ID.ValueString())
	if err == nil {
		err = r.Nodes.CheckKey(ctx, found)
	}
	if !model.Name.IsNull() && r.Reader.Withheld(ctx, err) {
		return
	}
	if _, refused := errors.AsType[*node.KeyError](err); refused {
		resp.Diagnostics.AddWarning("The node's signed URLs do not work", tf.SentenceEnd(err.Error()))
		err = nil
	}
	var renewal node.Renewal
	if err == nil {
		renewal, err = r.Nodes.CheckRenewal(ctx, found)
	}
	if errors.Is(err, channel.ErrGone) {
		r.forget(ctx, model, resp)
		return
	}
	if tf.Failed(&resp.Diagnostics, summary, err) {
		return
	}
	model.Claim = types.StringValue(tf.CheckClaim(&resp.Diagnostics, "node", found.Name, model.Claim.ValueString(), found.Claim))
	status, err := r.Nodes.RecentStatus(ctx, found.ID)
	if tf.Failed(&resp.Diagnostics, summary, err) {
		return
	}
	warnOfAgentTrouble(&resp.Diagnostics, found, status)
	if renewal.Fault != "" {
		resp.Diagnostics.AddWarning("The node's signed URLs do not work", fmt.Sprintf(
			"The machine of node %q cannot read its runs, as %s. An apply mends that in place.", found.Name, renewal.Fault))
	}
	model.setFrom(found)
	model.takeRenewal(renewal)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	tf.WritePrivate(ctx, resp.Private, nodePrivate{Store: r.Nodes.StoreName(), RenewalDue: renewal.Due}, &resp.Diagnostics)
}

// isInReach fails if the provider's settings lead to another store than the node's.
func (r *Resource) isInReach(ctx context.Context, model resourceModel, private tf.PrivateState, diags *diag.Diagnostics) bool {
	recorded := tf.ReadPrivate[nodePrivate](ctx, private, diags)
	err := r.Nodes.CheckStore(ctx, model.ID.ValueString(), recorded.Store)
	return !tf.Failed(diags, fmt.Sprintf("Cannot reach node %s", model.Name), err)
}

// forget takes a node that the store does not have out of state.
func (r *Resource) forget(ctx context.Context, model resourceModel, resp *resource.ReadResponse) {
	err := r.Nodes.CheckGone(ctx, model.Name.ValueString(), model.AgentConfig.ValueString())
	if tf.Failed(&resp.Diagnostics, "Cannot read the node", err) {
		return
	}
	err = r.Nodes.FinishDelete(ctx, model.ID.ValueString(), model.Name.ValueString())
	if tf.Failed(&resp.Diagnostics, "Cannot finish deleting the node", err) {
		return
	}
	resp.State.RemoveResource(ctx)
}

func warnOfAgentTrouble(diags *diag.Diagnostics, found *node.Node, status *channel.Status) {
	switch {
	case status == nil:
	case status.BootError != "":
		diags.AddWarning("The node has no agent yet", fmt.Sprintf("The boot script of node %q reports: %q", found.Name, status.BootError))
	case found.Upgrade != nil && status.FailedUpgrade == found.Upgrade.SHA256:
		diags.AddWarning("The node kept its old agent", fmt.Sprintf("Node %q still runs version %q. The upgrade failed: %q", found.Name, status.AgentVersion, status.UpgradeError))
	}
}

func (r *Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	var model resourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	inScope := r.EnterScope(ctx, &model.Scope, &resp.Diagnostics)
	if !inScope || !r.isInReach(ctx, model, req.Private, &resp.Diagnostics) {
		return
	}
	updated, err := r.Nodes.Update(ctx, model.ID.ValueString(), model.Claim.ValueString(), model.spec())
	if tf.Failed(&resp.Diagnostics, "Cannot update the node", err) {
		return
	}
	model.setFrom(updated)
	model.URLsValidUntil = dateOrNull(updated.RenewedUntil)
	noteStore(ctx, r.Services, resp.Private, &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (r *Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer r.Deletes.Begin()()
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	var model resourceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	inScope := r.EnterScope(ctx, &model.Scope, &resp.Diagnostics)
	if !inScope || !r.isInReach(ctx, model, req.Private, &resp.Diagnostics) {
		return
	}
	const summary = "Cannot delete the node"
	left, err := r.Nodes.DeploymentsOn(ctx, model.ID.ValueString())
	if tf.Failed(&resp.Diagnostics, summary, err) {
		return
	}
	err = r.Nodes.Delete(ctx, model.ID.ValueString(), model.Name.ValueString(), model.Claim.ValueString())
	if errors.Is(err, openstack.ErrClaimed) {
		resp.Diagnostics.AddWarning("The node was left in place", fmt.Sprintf("Node %s was not deleted, as %s. If this was a replacement, "+
			"the new resource has the old node's key and user_data; with create_before_destroy, only name_prefix gives a new node.", model.Name, err))
		return
	}
	warnOfDeploymentsLeft(&resp.Diagnostics, model.Name.ValueString(), left)
	tf.Failed(&resp.Diagnostics, summary, err)
}

func warnOfDeploymentsLeft(diags *diag.Diagnostics, name string, left []node.DeploymentName) {
	if len(left) == 0 {
		return
	}
	var list strings.Builder
	for _, deployment := range left {
		fmt.Fprintf(&list, "\n  %q (%s)", deployment.Name, deployment.ID)
	}
	diags.AddWarning("Deployments were left on the node", fmt.Sprintf("These deployments are removed with node %q:\n%s\n\n"+
		"Their DELETE did not run, and their files stay on the machine. A state that still has one will find it gone at its next plan.", name, &list))
}

func (r *Resource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}
