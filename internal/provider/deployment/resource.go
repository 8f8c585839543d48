// Package deployment holds the resources heat_software_deployment and heat_software_deployment_group.
package deployment

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
)

const savedForRetry = "The new arguments are saved, and the next apply tries again."

// Resource is heat_software_deployment.
type Resource struct{ runResource }

var (
	_ resource.ResourceWithValidateConfig = (*Resource)(nil)
	_ resource.ResourceWithModifyPlan     = (*Resource)(nil)
	_ resource.ResourceWithImportState    = (*Resource)(nil)
)

type deploymentPrivate struct {
	Guards map[string]softwareconfig.Guard `json:"replace_on_change,omitempty"`
	Due    deployment.Due                  `json:"due,omitempty"`
	// UnstableID means that server_id may be unknown in a plan although the server stays.
	UnstableID    bool   `json:"in_stack,omitempty"`
	ResultVersion string `json:"result_version,omitempty"`
	// TakenOver means that the latest refresh found another create's claim.
	TakenOver    bool   `json:"taken_over,omitempty"`
	InlineDigest string `json:"inline_digest,omitempty"`
	// OtherFiles means that Heat has other files than files_sha256 stands for, as after a killed apply. That may also
	// have left the old files in the store, so an update is due even if nothing has to run.
	OtherFiles bool `json:"other_files,omitempty"`
}

func privateOf(deployed *deployment.Deployment) deploymentPrivate {
	return deploymentPrivate{
		Guards: deployed.Guards, Due: deployed.Due, UnstableID: !deployed.StableID, ResultVersion: deployed.ResultVersion,
		InlineDigest: deployed.InlineDigest,
	}
}

func (r *Resource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_software_deployment"
}

// specWithSecrets is the plan's spec, with the secrets that only the configuration has.
func (m resourceModel) specWithSecrets(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) deployment.Spec {
	diags.Append(config.GetAttribute(ctx, path.Root("secret_inputs_wo"), &m.Secrets)...)
	spec := m.spec(diags)
	spec.ServerID, spec.InstanceID = m.ServerID.ValueString(), m.InstanceID.ValueString()
	return spec
}

func (m resourceModel) ref() deployment.Ref {
	return deployment.Ref{ID: m.ID.ValueString(), ServerID: m.ServerID.ValueString(), Claim: m.Claim.ValueString(), InState: true}
}

func (r *Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model resourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	spec := model.specWithSecrets(ctx, req.Config, &resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) || !r.applyContent(ctx, &model.runArguments, &spec, &resp.Diagnostics) {
		return
	}
	r.create(ctx, model, spec, &resp.State, resp.Private, &resp.Diagnostics,
		"The deployment is saved as tainted, so the next apply replaces it. To try again in place instead, run `terraform untaint` on it.")
}

func (r *Resource) create(ctx context.Context, model resourceModel, spec deployment.Spec, state *tfsdk.State, private tf.PrivateState, diags *diag.Diagnostics, whatNext string) {
	var deployed *deployment.Deployment
	spec.Timeout = runTimeout(ctx, model.Timeouts.Create, diags)
	err := r.Deletes.CreateAfter(ctx, func() (err error) {
		deployed, err = r.Deployer.Create(ctx, spec)
		return err
	})
	if deployed == nil {
		tf.FailedToCreate(diags, "Cannot create the deployment", "heat_software_deployment", err)
		return
	}
	model.ID, model.Claim, model.runResults = types.StringValue(deployed.ID), types.StringValue(deployed.Claim), resultsOf(deployed)
	model.Drift = tf.OptionalString(deployed.Drift)
	diags.Append(state.Set(ctx, model)...)
	tf.WritePrivate(ctx, private, privateOf(deployed), diags)
	reportRun(diags, deployed, err, whatNext)
}

// reportRun says how a run ended. Ctrl-C is only a warning, since an error would taint a run that is going well.
func reportRun(diags *diag.Diagnostics, deployed *deployment.Deployment, err error, whatNext string) {
	if deployed.Undelivered != "" {
		diags.AddWarning("Runs from elsewhere were not delivered", deployed.Undelivered)
	}
	if deployed.CloudInitFailure != "" { // Terraform shows one warning for each summary, and so for each server
		diags.AddWarning("CREATE ran although cloud-init failed on "+deployed.ServerID, deployed.CloudInitFailure)
	}
	switch {
	case errors.Is(err, run.ErrStoppedWaiting):
		detail := fmt.Sprintf("%s of deployment %q goes on, and is saved as IN_PROGRESS. The next apply waits for it.", deployed.Action, deployed.Name)
		if deployed.Warning != "" {
			detail += "\n\nIt had not started. " + deployed.Warning
		}
		diags.AddWarning("Stopped waiting for the deployment", detail)
	case err != nil && deployed.Status == heat.DeploymentInProgress:
		diags.AddError("Cannot follow the deployment", tf.Describe(err)+"\n\nIts run may go on, and is saved as IN_PROGRESS. The next apply waits for it. "+
			"A new deployment is tainted too, so run `terraform untaint` on it first, or it is cancelled and run again.")
	case err != nil:
		diags.AddError("The deployment failed", tf.Describe(err)+"\n\n"+whatNext)
	case deployed.Warning != "":
		diags.AddWarning(fmt.Sprintf("Deployment %q lacks outputs", deployed.Name), deployed.Warning)
	}
}

func (r *Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	const summary = "Cannot update the deployment"
	var model, state resourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	spec := model.specWithSecrets(ctx, req.Config, &resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	if tf.ReadPrivate[deploymentPrivate](ctx, req.Private, &resp.Diagnostics).TakenOver {
		tf.Failed(&resp.Diagnostics, summary, openstack.ErrClaimed)
		return
	}
	mayRun := model.Status.IsUnknown()
	if mayRun && !r.applyContent(ctx, &model.runArguments, &spec, &resp.Diagnostics) {
		return
	}
	if len(model.movesFrom(state)) > 0 {
		if r.delete(ctx, state, &resp.Diagnostics); !resp.Diagnostics.HasError() {
			r.create(ctx, model, spec, &resp.State, resp.Private, &resp.Diagnostics, savedForRetry)
		}
		return
	}
	model.ID, model.Claim = state.ID, state.Claim
	if spec.Timeout = runTimeout(ctx, model.Timeouts.Update, &resp.Diagnostics); !mayRun {
		limited, cancel := context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
		if !tf.Failed(&resp.Diagnostics, summary, r.Deployer.Amend(limited, model.ref(), spec.Arguments)) {
			resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
		}
		return
	}
	if !model.acceptsNewKey(state.runArguments) && model.InstanceID.Equal(state.InstanceID) {
		spec.PinnedKey = state.KeyFingerprint.ValueString()
	}
	deployed, err := r.Deployer.Update(ctx, model.ref(), spec)
	if deployed == nil {
		tf.Failed(&resp.Diagnostics, summary, err)
		return
	}
	model.runResults, model.Drift = resultsOf(deployed), tf.OptionalString(deployed.Drift)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	tf.WritePrivate(ctx, resp.Private, privateOf(deployed), &resp.Diagnostics)
	reportRun(&resp.Diagnostics, deployed, err, savedForRetry)
}

func (r *Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer r.Deletes.Begin()()
	var model resourceModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	r.delete(ctx, model, &resp.Diagnostics)
}

func (r *Resource) delete(ctx context.Context, model resourceModel, diags *diag.Diagnostics) {
	limited, cancel := tf.WithTimeout(ctx, model.Timeouts.Delete, defaultRunTimeout, diags)
	defer cancel()
	warning, err := r.Deployer.Delete(limited, model.ref(), model.OnDeleteFailure.ValueString() == onDeleteContinue)
	if warning != "" {
		diags.AddWarning("The deployment was removed without a successful DELETE", warning)
	}
	_, runFailed := errors.AsType[*deployment.RunError](err)
	switch {
	case errors.Is(err, deployment.ErrGone):
	case errors.Is(err, openstack.ErrClaimed):
		diags.AddWarning("The deployment was left in place", fmt.Sprintf("Deployment %s was not deleted, as %s. If this was a replacement, "+
			"no DELETE ran, and CREATE ran only if instance_id or a replace_on_change input had changed. To run it again, change triggers.", model.Name, err))
	case runFailed:
		diags.AddError("The deployment failed", err.Error()+"\n\nThe deployment stays in state, and the next destroy tries again. "+
			`To remove it whatever DELETE does, apply on_delete_failure = "continue" first.`)
	default:
		tf.Failed(diags, "Cannot delete the deployment", err)
	}
}
