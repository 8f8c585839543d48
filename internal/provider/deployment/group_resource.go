package deployment

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// GroupResource is heat_software_deployment_group.
type GroupResource struct{ runResource }

var (
	_ resource.ResourceWithValidateConfig = (*GroupResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*GroupResource)(nil)
	_ resource.ResourceWithImportState    = (*GroupResource)(nil)
)

const groupType = "heat_software_deployment_group"

func (r *GroupResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = groupType
}

// groupToApply is the plan's group, with a timeout such as m.Timeouts.Create and the secrets that only the configuration has.
func (m groupModel) groupToApply(ctx context.Context, config tfsdk.Config, timeout tf.TimeoutReader, diags *diag.Diagnostics) fleet.Group {
	diags.Append(config.GetAttribute(ctx, path.Root("secret_inputs_wo"), &m.Secrets)...)
	group := m.group(ctx, diags)
	group.RunTimeout = runTimeout(ctx, timeout, diags)
	return group
}

func (r *GroupResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model groupModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	group := model.groupToApply(ctx, req.Config, model.Timeouts.Create, &resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) || !r.applyContent(ctx, &model.runArguments, &group.Spec, &resp.Diagnostics) {
		return
	}
	var report *fleet.Report
	err := r.Deletes.CreateAfter(ctx, func() (err error) {
		report, err = fleet.Create(ctx, r.Deployer, group)
		return err
	})
	if tf.FailedToCreate(&resp.Diagnostics, "Cannot create the deployment group", groupType, err) {
		return
	}
	if !report.Complete() {
		reportRollout(&resp.Diagnostics, report, true,
			"The group is not in state until its first rollout is complete. Heat has the results so far, and the next apply runs only what is left.")
		return
	}
	tf.WritePrivate(ctx, resp.Private, model.take(report.Group, report.Members), &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	reportRollout(&resp.Diagnostics, report, false, "The next apply runs only what is left.")
}

func (r *GroupResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	const summary = "Cannot read the deployment group"
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	var model groupModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	private := tf.ReadPrivate[groupPrivate](ctx, req.Private, &resp.Diagnostics)
	if model.Name.IsNull() { // an import, which may give a name
		found, first, err := fleet.Find(ctx, r.Deployer, model.ID.ValueString())
		if errors.Is(err, fleet.ErrGone) {
			resp.State.RemoveResource(ctx)
			return
		}
		if err == nil {
			model.FileResults = tf.StoredFileResults(first.Files)
			err = r.readInline(ctx, &model.runArguments, first)
		}
		if tf.Failed(&resp.Diagnostics, summary, err) {
			return
		}
		model.takeImport(found)
		private.InlineDigest = first.InlineDigest
	}
	group := model.group(ctx, &resp.Diagnostics)
	group.InState, group.Spec.InlineDigest = model.inState(private), private.InlineDigest
	members, err := fleet.Read(ctx, r.Deployer, group)
	if tf.Failed(&resp.Diagnostics, summary, err) {
		return
	}
	model.warnOfNews(&resp.Diagnostics, members)
	tf.WritePrivate(ctx, resp.Private, model.take(group, members), &resp.Diagnostics)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (r *GroupResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var model, state groupModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	resp.Diagnostics.Append(req.State.Get(ctx, &state)...)
	group := model.groupToApply(ctx, req.Config, model.Timeouts.Update, &resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	if model.Remaining.IsUnknown() {
		if !r.applyContent(ctx, &model.runArguments, &group.Spec, &resp.Diagnostics) {
			return
		}
		model.carryOver(state, group.Targets)
		group.InState = state.inState(tf.ReadPrivate[groupPrivate](ctx, req.Private, &resp.Diagnostics))
		report, err := fleet.Update(ctx, r.Deployer, group, state.targets())
		if tf.Failed(&resp.Diagnostics, "Cannot update the deployment group", err) {
			return
		}
		tf.WritePrivate(ctx, resp.Private, model.take(group, report.Members), &resp.Diagnostics)
		reportRollout(&resp.Diagnostics, report, false, "The new arguments are saved, and the next apply runs only what is left.")
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (r *GroupResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	defer r.Deletes.Begin()()
	var model groupModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	group := model.group(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	group.InState = model.inState(tf.ReadPrivate[groupPrivate](ctx, req.Private, &resp.Diagnostics))
	report, err := fleet.Delete(ctx, r.Deployer, group)
	if !tf.Failed(&resp.Diagnostics, "Cannot delete the deployment group", err) {
		reportRollout(&resp.Diagnostics, report, true, "The group stays in state, and the next destroy does only what is left.")
	}
}
