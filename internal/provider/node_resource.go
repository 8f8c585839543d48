package provider

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

type nodeResource struct{ resourceBase }

var (
	_ resource.ResourceWithModifyPlan  = (*nodeResource)(nil)
	_ resource.ResourceWithImportState = (*nodeResource)(nil)
)

func (r *nodeResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_node"
}

func (r *nodeResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || req.State.Raw.IsNull() {
		return
	}
	config, plan, state, _ := readPlan[nodeModel](ctx, req, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	if config.Name.IsNull() && isSet(plan.NamePrefix) && strings.HasPrefix(state.Name.ValueString(), plan.NamePrefix.ValueString()) {
		plan.Name = state.Name
	}
	switch {
	case node.ChangesArch(state.Agent.ValueString(), plan.Agent.ValueString()):
		resp.RequiresReplace.Append(path.Root("agent"))
	case state.Agent.IsNull() != plan.Agent.IsNull() || isSet(plan.AgentURL) && !plan.AgentURL.Equal(state.AgentURL) && !plan.UpgradeAgent.ValueBool():
		resp.Diagnostics.AddWarning("The node's user_data stays as it is", fmt.Sprintf(
			"Changed user data would rebuild the machine, so node %s keeps the boot script that it was made with. "+
				"To boot with the new agent settings, replace the node with `terraform apply -replace`.", state.Name))
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

func (r *nodeResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model nodeModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	var made *node.Node
	err := r.deletes.createAfter(ctx, func() (err error) {
		ctx, cancel := context.WithTimeout(ctx, plainTimeout)
		defer cancel()
		made, err = r.nodes.Create(ctx, model.spec())
		return err
	})
	if made != nil {
		model.take(made)
		model.Claim = types.StringValue(made.Claim)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
	failedToCreate(&resp.Diagnostics, "Cannot create the node", "heat_node", err)
}

func (r *nodeResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	const summary = "Cannot read the node"
	ctx, cancel := context.WithTimeout(ctx, plainTimeout)
	defer cancel()
	var model nodeModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	find := r.nodes.Get
	if model.Name.IsNull() { // an import, which may give a name
		find = r.nodes.Find
	}
	found, err := find(ctx, model.ID.ValueString())
	if err == nil {
		err = r.nodes.CheckKey(ctx, found)
	}
	if _, refused := errors.AsType[*node.KeyError](err); refused {
		resp.Diagnostics.AddWarning("The node's signed URLs do not work", sentenceEnd(err.Error()))
		err = nil
	}
	if errors.Is(err, node.ErrGone) {
		if !failed(&resp.Diagnostics, "Cannot finish deleting the node", r.nodes.FinishDelete(ctx, model.ID.ValueString(), model.Name.ValueString())) {
			resp.State.RemoveResource(ctx)
		}
		return
	}
	if failed(&resp.Diagnostics, summary, err) {
		return
	}
	model.Claim = types.StringValue(checkClaim(&resp.Diagnostics, "node", found.Name, model.Claim.ValueString(), found.Claim))
	status, err := r.nodes.RecentStatus(ctx, found.ID)
	if failed(&resp.Diagnostics, summary, err) {
		return
	}
	warnOfAgentTrouble(&resp.Diagnostics, found, status)
	model.take(found)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func warnOfAgentTrouble(diags *diag.Diagnostics, found *node.Node, status *node.Status) {
	switch {
	case status == nil:
	case status.BootError != "":
		diags.AddWarning("The node has no agent yet", fmt.Sprintf("The boot script of node %q reports: %q", found.Name, status.BootError))
	case found.Upgrade != nil && status.FailedUpgrade == found.Upgrade.SHA256:
		diags.AddWarning("The node kept its old agent", fmt.Sprintf("Node %q still runs version %q. The upgrade failed: %q", found.Name, status.AgentVersion, status.UpgradeError))
	}
}

func (r *nodeResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	ctx, cancel := context.WithTimeout(ctx, plainTimeout)
	defer cancel()
	var model nodeModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	updated, err := r.nodes.Update(ctx, model.ID.ValueString(), model.Claim.ValueString(), model.spec())
	if failed(&resp.Diagnostics, "Cannot update the node", err) {
		return
	}
	model.take(updated)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (r *nodeResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer r.deletes.begin()()
	ctx, cancel := context.WithTimeout(ctx, plainTimeout)
	defer cancel()
	var model nodeModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	err := r.nodes.Delete(ctx, model.ID.ValueString(), model.Name.ValueString(), model.Claim.ValueString())
	if errors.Is(err, openstack.ErrClaimed) {
		resp.Diagnostics.AddWarning("The node was left in place", fmt.Sprintf("Node %s was not deleted, as %s. If this was a replacement, "+
			"the new resource has the old node's key and user_data; with create_before_destroy, only name_prefix gives a new node.", model.Name, err))
		return
	}
	failed(&resp.Diagnostics, "Cannot delete the node", err)
}

func (r *nodeResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}

func (m nodeModel) spec() node.Spec {
	name := m.Name.ValueString()
	if m.Name.IsUnknown() {
		name = m.NamePrefix.ValueString() + strings.ToLower(rand.Text()[:nameSuffixLength])
	}
	return node.Spec{
		Name: name, Agent: m.Agent.ValueString(), AgentURL: m.AgentURL.ValueString(),
		UpgradeAgent: m.UpgradeAgent.ValueBool(), PollInterval: m.PollInterval.ValueString(),
	}
}

func (m *nodeModel) take(from *node.Node) {
	m.ID, m.Name = types.StringValue(from.ID), types.StringValue(from.Name)
	m.Agent, m.AgentURL = optionalString(from.Agent), optionalString(from.AgentURL)
	m.UpgradeAgent, m.PollInterval = types.BoolValue(from.UpgradeAgent), types.StringValue(from.PollInterval)
	m.UserData, m.AgentConfig, m.Container = types.StringValue(from.UserData), types.StringValue(from.AgentConfig), types.StringValue(from.Container())
}
