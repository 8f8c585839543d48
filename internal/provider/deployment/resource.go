// Package deployment holds the resources heat_software_deployment and heat_software_deployment_group.
// It converts values and words diagnostics. What runs is decided in internal/deployment and internal/fleet.
package deployment

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

const (
	cannotUpdate   = "Cannot update the deployment"
	savedForRetry  = "The new arguments are saved, and the next apply tries again."
	savedAsTainted = "The deployment is saved as tainted, so the next apply replaces it. To try again in place instead, run `terraform untaint` on it."
)

// Resource is heat_software_deployment.
type Resource struct{ runResource }

var (
	_ resource.ResourceWithValidateConfig = (*Resource)(nil)
	_ resource.ResourceWithModifyPlan     = (*Resource)(nil)
	_ resource.ResourceWithImportState    = (*Resource)(nil)
)

// reply is what the responses to Create and Update have in common.
type reply struct {
	state   *tfsdk.State
	private tf.PrivateState
	diags   *diag.Diagnostics
}

func (to reply) save(ctx context.Context, model resourceModel, deployed *deployment.Deployment) {
	model.takeOutcome(deployed)
	to.diags.Append(to.state.Set(ctx, model)...)
	tf.WritePrivate(ctx, to.private, privateOf(deployed), to.diags)
}

func (r *Resource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_software_deployment"
}

func (r *Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diags := &resp.Diagnostics
	var model resourceModel
	diags.Append(req.Plan.Get(ctx, &model)...)
	spec := model.specToApply(ctx, req.Config, diags)
	r.enter(ctx, &model.Scope, diags)
	if diags.HasError() {
		return
	}
	r.applyContent(ctx, &model.runArguments, &spec, diags)
	if diags.HasError() {
		return
	}
	r.create(ctx, model, spec, reply{&resp.State, resp.Private, diags}, savedAsTainted)
}

func (r *Resource) create(ctx context.Context, model resourceModel, spec deployment.Spec, to reply, afterFailure string) {
	spec.Timeout = runTimeout(ctx, model.Timeouts.Create, to.diags)
	var deployed *deployment.Deployment
	err := r.Deletes.CreateAfter(ctx, func() (err error) {
		deployed, err = r.Deployer.Create(ctx, spec)
		return err
	})
	if deployed == nil {
		tf.FailedToCreate(to.diags, "Cannot create the deployment", "heat_software_deployment", err)
		return
	}
	model.Claim = types.StringValue(deployed.Claim)
	to.save(ctx, model, deployed)
	reportRun(to.diags, deployed, err, afterFailure)
}

func (r *Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	to := reply{&resp.State, resp.Private, diags}
	var model, state resourceModel
	diags.Append(req.Plan.Get(ctx, &model)...)
	diags.Append(req.State.Get(ctx, &state)...)
	private := tf.ReadPrivate[deploymentPrivate](ctx, req.Private, diags)
	spec := model.specToApply(ctx, req.Config, diags)
	r.enter(ctx, &model.Scope, diags)
	if diags.HasError() {
		return
	}
	if private.TakenOver {
		tf.Failed(diags, cannotUpdate, openstack.ErrClaimed)
		return
	}
	model.ID, model.Claim = state.ID, state.Claim
	spec.Timeout = runTimeout(ctx, model.Timeouts.Update, diags)
	planKeptTheResults := !model.Status.IsUnknown()
	if planKeptTheResults {
		spec.PinnedKey = state.KeyFingerprint.ValueString() // adding DELETE seals the secrets
		r.amend(ctx, model, spec, to)
		return
	}

	r.applyContent(ctx, &model.runArguments, &spec, diags)
	if diags.HasError() {
		return
	}
	diff := deployment.Diff(state.current(private), deployment.Desired{Arguments: spec.Arguments})
	if diff.Moved() { // see replacingArguments
		r.delete(ctx, state, diags)
		if !diags.HasError() {
			r.create(ctx, model, spec, to, savedForRetry)
		}
		return
	}
	if !diff.ReleasesKey {
		spec.PinnedKey = state.KeyFingerprint.ValueString()
	}
	spec.LikelyToRun = diff.Changed
	deployed, err := r.Deployer.Update(ctx, model.ref(), spec)
	if deployed == nil {
		tf.Failed(diags, cannotUpdate, err)
		return
	}
	to.save(ctx, model, deployed)
	reportRun(diags, deployed, err, savedForRetry)
}

// amend stores the arguments that run nothing.
func (r *Resource) amend(ctx context.Context, model resourceModel, spec deployment.Spec, to reply) {
	limited, cancel := context.WithTimeout(ctx, spec.Timeout)
	defer cancel()
	if err := r.Deployer.Amend(limited, model.ref(), spec); err != nil {
		tf.Failed(to.diags, cannotUpdate, err)
		return
	}
	to.diags.Append(to.state.Set(ctx, model)...)
}

func (r *Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	end := r.Deletes.Begin()
	defer end()
	diags := &resp.Diagnostics
	var model resourceModel
	diags.Append(req.State.Get(ctx, &model)...)

	private := tf.ReadPrivate[deploymentPrivate](ctx, req.Private, diags)
	private.PlannedSources.check(ctx, "deployment", diags)
	private.PlannedSources = nil // a delete that fails saves its private state
	tf.WritePrivate(ctx, resp.Private, private, diags)

	r.enter(ctx, &model.Scope, diags)
	if !diags.HasError() {
		r.delete(ctx, model, diags)
	}
}

func (r *Resource) delete(ctx context.Context, model resourceModel, diags *diag.Diagnostics) {
	limited, cancel := tf.WithTimeout(ctx, model.Timeouts.Delete, defaultRunTimeout, diags)
	defer cancel()
	removed, err := r.Deployer.Delete(limited, model.ref(), deployment.Removal{DespiteFailure: model.despiteDeleteFailure()})
	reportDelete(diags, model, removed, err)
}
