package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const savedForRetry = "The new arguments are saved, and the next apply tries again."

type deploymentResource struct{ resourceBase }

var (
	_ resource.ResourceWithValidateConfig = (*deploymentResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*deploymentResource)(nil)
	_ resource.ResourceWithImportState    = (*deploymentResource)(nil)
)

type deploymentPrivate struct {
	Guards  map[string]deploy.Guard `json:"replace_on_change,omitempty"`
	Due     deploy.Due              `json:"due,omitempty"`
	InStack bool                    `json:"in_stack,omitempty"`
}

func privateOf(deployment *deploy.Deployment) deploymentPrivate {
	return deploymentPrivate{deployment.Guards, deployment.Due, deployment.InStack}
}

// dueExplanations say why a plan has an update although no argument changed.
var dueExplanations = map[deploy.Due]string{
	deploy.DueRebuilt:  "Its machine was rebuilt, so CREATE runs again.",
	deploy.DueUnlisted: "Its pending run is missing from the node's document, so it is published again.",
	deploy.DueUndone:   "An interrupted destroy started its DELETE, so CREATE runs again.",
}

func (r *deploymentResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_software_deployment"
}

func (r *deploymentResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config deploymentModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.validate(&resp.Diagnostics)
	}
}

func (r *deploymentResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, plan, state, exists := readPlan[deploymentModel](ctx, req, &resp.Diagnostics)
	if !exists {
		r.checkRun(ctx, config.runArguments, &resp.Diagnostics)
		return
	}
	private := readPrivate[deploymentPrivate](ctx, req.Private, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	// Any edit of a stack makes its outputs unknown, and a replacement cannot be called off when the server turns out
	// the same. So Update moves a deployment from a stack's server.
	moves := plan.movesFrom(state)
	if len(moves) > 0 && private.InStack {
		plan.ID, plan.Claim = types.StringUnknown(), types.StringUnknown()
	} else {
		resp.RequiresReplace.Append(moves...)
	}
	if !state.ConfigID.IsNull() && plan.tripsGuard(state.runArguments, private.Guards) {
		resp.RequiresReplace.Append(path.Root("input_values"))
	}
	r.checkRename(ctx, state.Name, plan.Name, []string{plan.ServerID.ValueString()}, &resp.Diagnostics)
	if explanation := dueExplanations[private.Due]; explanation != "" {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Deployment %s needs an apply", state.Name), explanation)
	}
	plan.runResults = state.runResults
	if len(moves) > 0 || plan.mayRun(state.runArguments) || private.Due != "" || state.isUnfinished(plan.Wait) {
		plan.runResults = unknownResults()
		r.checkRun(ctx, config.runArguments, &resp.Diagnostics)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// movesFrom returns the arguments that name another machine than the state's, or may. A deployment that another
// tool made has no record of its instance, so its first plan only takes that in.
func (m deploymentModel) movesFrom(state deploymentModel) (changed path.Paths) {
	if !m.ServerID.Equal(state.ServerID) {
		changed.Append(path.Root("server_id"))
	}
	if !m.InstanceID.Equal(state.InstanceID) && !state.ConfigID.IsNull() {
		changed.Append(path.Root("instance_id"))
	}
	return changed
}

// isUnfinished reports whether the next apply has a run to retry or to wait for.
func (r runResults) isUnfinished(wait types.Bool) bool {
	status := r.Status.ValueString()
	return status == heat.DeploymentFailed || status == heat.DeploymentInProgress && (wait.IsUnknown() || wait.ValueBool())
}

// specWithSecrets is the plan's spec, with the secrets that only the configuration has.
func (m deploymentModel) specWithSecrets(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) deploy.Spec {
	diags.Append(config.GetAttribute(ctx, path.Root("secret_inputs_wo"), &m.Secrets)...)
	spec := m.spec(diags)
	spec.ServerID, spec.InstanceID = m.ServerID.ValueString(), m.InstanceID.ValueString()
	return spec
}

func (m deploymentModel) ref() deploy.Ref {
	return deploy.Ref{ID: m.ID.ValueString(), ServerID: m.ServerID.ValueString(), Claim: m.Claim.ValueString()}
}

func (r *deploymentResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model deploymentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	spec := model.specWithSecrets(ctx, req.Config, &resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	r.create(ctx, model, spec, &resp.State, resp.Private, &resp.Diagnostics,
		"The deployment is saved as tainted, so the next apply replaces it. To try again in place instead, run `terraform untaint` on it.")
}

func (r *deploymentResource) create(ctx context.Context, model deploymentModel, spec deploy.Spec, state *tfsdk.State, private privateState, diags *diag.Diagnostics, whatNext string) {
	var deployment *deploy.Deployment
	err := r.deletes.createAfter(ctx, func() (err error) {
		limited, cancel := withTimeout(ctx, model.Timeouts.Create, defaultRunTimeout, diags)
		defer cancel()
		deployment, err = r.deployer.Create(limited, spec)
		return err
	})
	if deployment == nil {
		failedToCreate(diags, "Cannot create the deployment", "heat_software_deployment", err)
		return
	}
	model.ID, model.Claim, model.runResults = types.StringValue(deployment.ID), types.StringValue(deployment.Claim), resultsOf(deployment)
	diags.Append(state.Set(ctx, model)...)
	writePrivate(ctx, private, privateOf(deployment), diags)
	reportRun(diags, deployment, err, whatNext)
}

// reportRun says how a run ended. Ctrl-C is only a warning, since an error would taint a run that is going well.
func reportRun(diags *diag.Diagnostics, deployment *deploy.Deployment, err error, whatNext string) {
	if deployment.Undelivered != "" {
		diags.AddWarning("Runs from elsewhere were not delivered", deployment.Undelivered)
	}
	switch {
	case errors.Is(err, deploy.ErrStoppedWaiting):
		detail := fmt.Sprintf("%s of deployment %q goes on, and is saved as IN_PROGRESS. The next apply waits for it.", deployment.Action, deployment.Name)
		if deployment.Warning != "" {
			detail += "\n\nIt had not started. " + deployment.Warning
		}
		diags.AddWarning("Stopped waiting for the deployment", detail)
	case err != nil && deployment.Status == heat.DeploymentInProgress:
		diags.AddError("Cannot follow the deployment", describe(err)+"\n\nIts run may go on, and is saved as IN_PROGRESS. The next apply waits for it. "+
			"A new deployment is tainted too, so run `terraform untaint` on it first, or it is cancelled and run again.")
	case err != nil:
		diags.AddError("The deployment failed", describe(err)+"\n\n"+whatNext)
	case deployment.Warning != "":
		diags.AddWarning(fmt.Sprintf("Deployment %q lacks outputs", deployment.Name), deployment.Warning)
	}
}

func (r *deploymentResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, plainTimeout)
	defer cancel()
	var model deploymentModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	deployment, err := r.read(ctx, model)
	if errors.Is(err, deploy.ErrGone) {
		resp.State.RemoveResource(ctx)
		return
	}
	if failed(&resp.Diagnostics, "Cannot read the deployment", err) {
		return
	}
	before := model
	model.ID = types.StringValue(deployment.ID)
	model.refresh(deployment.Arguments)
	model.ServerID, model.InstanceID, model.runResults = types.StringValue(deployment.ServerID), optionalString(deployment.InstanceID), resultsOf(deployment)
	if isSet(before.KeyFingerprint) && !model.acceptsNewKey(before.runArguments) {
		model.KeyFingerprint = before.KeyFingerprint // the pin is the state's, not Heat's
	}
	if before.Status.ValueString() == heat.DeploymentInProgress && deployment.Failure != "" {
		resp.Diagnostics.AddWarning("The deployment failed while nothing was waiting for it", deployment.Failure+"\n\nThe next apply tries again.")
	}
	model.Claim = types.StringValue(checkClaim(&resp.Diagnostics, "deployment", deployment.Name, model.Claim.ValueString(), deployment.Claim))
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	writePrivate(ctx, resp.Private, privateOf(deployment), &resp.Diagnostics)
}

func (r *deploymentResource) read(ctx context.Context, model deploymentModel) (deployment *deploy.Deployment, err error) {
	ref := model.ref()
	if model.ServerID.IsNull() { // an import, which may give a name
		if ref, err = r.deployer.Find(ctx, ref.ID); err != nil {
			return nil, err
		}
	}
	return r.deployer.Read(ctx, ref)
}

func (r *deploymentResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	const summary = "Cannot update the deployment"
	var model, state deploymentModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	spec := model.specWithSecrets(ctx, req.Config, &resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	if len(model.movesFrom(state)) > 0 {
		if r.delete(ctx, state, &resp.Diagnostics); !resp.Diagnostics.HasError() {
			r.create(ctx, model, spec, &resp.State, resp.Private, &resp.Diagnostics, savedForRetry)
		}
		return
	}
	model.ID, model.Claim = state.ID, state.Claim
	limited, cancel := withTimeout(ctx, model.Timeouts.Update, defaultRunTimeout, &resp.Diagnostics)
	defer cancel()
	if !model.Status.IsUnknown() { // the plan promised that nothing runs
		if !failed(&resp.Diagnostics, summary, r.deployer.Amend(limited, model.ref(), spec.Arguments)) {
			resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
		}
		return
	}
	if !model.acceptsNewKey(state.runArguments) {
		spec.PinnedKey = state.KeyFingerprint.ValueString()
	}
	deployment, err := r.deployer.Update(limited, model.ref(), spec)
	if deployment == nil {
		failed(&resp.Diagnostics, summary, err)
		return
	}
	model.runResults = resultsOf(deployment)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	writePrivate(ctx, resp.Private, privateOf(deployment), &resp.Diagnostics)
	reportRun(&resp.Diagnostics, deployment, err, savedForRetry)
}

func (r *deploymentResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer r.deletes.begin()()
	var model deploymentModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	r.delete(ctx, model, &resp.Diagnostics)
}

func (r *deploymentResource) delete(ctx context.Context, model deploymentModel, diags *diag.Diagnostics) {
	limited, cancel := withTimeout(ctx, model.Timeouts.Delete, defaultRunTimeout, diags)
	defer cancel()
	warning, err := r.deployer.Delete(limited, model.ref(), model.OnDeleteFailure.ValueString() == onDeleteContinue)
	if warning != "" {
		diags.AddWarning("The deployment was removed without a successful DELETE", warning)
	}
	_, runFailed := errors.AsType[*deploy.RunError](err)
	switch {
	case errors.Is(err, deploy.ErrGone):
	case errors.Is(err, openstack.ErrClaimed):
		diags.AddWarning("The deployment was left in place", fmt.Sprintf("Deployment %s was not deleted, as %s. If this was a replacement, "+
			"no DELETE ran, and CREATE ran only if instance_id or a replace_on_change input had changed. To run it again, change triggers.", model.Name, err))
	case runFailed:
		diags.AddError("The deployment failed", err.Error()+"\n\nThe deployment stays in state, and the next destroy tries again. "+
			`To remove it whatever DELETE does, apply on_delete_failure = "continue" first.`)
	default:
		failed(diags, "Cannot delete the deployment", err)
	}
}

func (r *deploymentResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}
