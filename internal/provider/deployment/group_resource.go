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

const (
	groupType       = "heat_software_deployment_group"
	cannotReadGroup = "Cannot read the deployment group"
)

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
	diags := &resp.Diagnostics
	var model groupModel
	diags.Append(req.Plan.Get(ctx, &model)...)
	group := model.groupToApply(ctx, req.Config, model.Timeouts.Create, diags)
	r.enter(ctx, &model.Scope, diags)
	if diags.HasError() {
		return
	}
	r.applyContent(ctx, &model.runArguments, &group.Spec, diags)
	if diags.HasError() {
		return
	}
	var report *fleet.Report
	err := r.Deletes.CreateAfter(ctx, func() (err error) {
		report, err = fleet.Create(ctx, r.Deployer, group)
		return err
	})
	if err != nil {
		tf.FailedToCreate(diags, "Cannot create the deployment group", groupType, err)
		return
	}
	if !report.Complete() {
		reportRollout(diags, report, diag.SeverityError,
			"The group is not in state until its first rollout is complete. Heat has the results so far, and the next apply runs only what is left.")
		return
	}
	private := model.take(report.Group, report.Members)
	tf.WritePrivate(ctx, resp.Private, private, diags)
	diags.Append(resp.State.Set(ctx, model)...)
	reportRollout(diags, report, diag.SeverityWarning, "The next apply runs only what is left.")
}

func (r *GroupResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	ctx, cancel := context.WithTimeout(ctx, tf.PlainTimeout)
	defer cancel()
	diags := &resp.Diagnostics
	var model groupModel
	diags.Append(req.State.Get(ctx, &model)...)
	private := tf.ReadPrivate[groupPrivate](ctx, req.Private, diags)
	r.enter(ctx, &model.Scope, diags)
	if diags.HasError() {
		return
	}
	if model.Name.IsNull() {
		err := r.readImport(ctx, &model, &private)
		if errors.Is(err, fleet.ErrGone) {
			resp.State.RemoveResource(ctx)
			return
		}
		if err != nil {
			tf.Failed(diags, cannotReadGroup, err)
			return
		}
	}
	group := model.group(ctx, diags)
	group.InState = model.inState(private)
	group.Spec.InlineDigest = private.InlineDigest
	members, err := fleet.Read(ctx, r.Deployer, group)
	if err != nil {
		tf.Failed(diags, cannotReadGroup, err)
		return
	}
	model.keepFromState(members, private)
	model.warnOfNews(diags, members)
	private = model.take(group, members)
	tf.WritePrivate(ctx, resp.Private, private, diags)
	diags.Append(resp.State.Set(ctx, model)...)
}

// readImport fills in the arguments of a model that has only an id, which may be a name.
func (r *GroupResource) readImport(ctx context.Context, model *groupModel, private *groupPrivate) error {
	found, first, err := fleet.Find(ctx, r.Deployer, model.ID.ValueString())
	if err != nil {
		return err
	}
	model.takeImport(found)
	model.FileResults = tf.StoredFileResults(first.Files)
	private.InlineDigest = first.InlineDigest
	return r.readInline(ctx, &model.runArguments, first)
}

func (r *GroupResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	var model, state groupModel
	diags.Append(req.Plan.Get(ctx, &model)...)
	diags.Append(req.State.Get(ctx, &state)...)
	private := tf.ReadPrivate[groupPrivate](ctx, req.Private, diags)
	group := model.groupToApply(ctx, req.Config, model.Timeouts.Update, diags)
	r.enter(ctx, &model.Scope, diags)
	if diags.HasError() {
		return
	}
	planHasRollout := model.Remaining.IsUnknown()
	if !planHasRollout {
		diags.Append(resp.State.Set(ctx, model)...)
		return
	}

	r.applyContent(ctx, &model.runArguments, &group.Spec, diags)
	if diags.HasError() {
		return
	}
	previous := state.wantedMembers(private.InlineDigest)
	group.InState = state.inState(private)
	group.CompareWith(previous)
	model.markUnaffected(group.Targets)
	report, err := fleet.Update(ctx, r.Deployer, group, previous.Targets)
	if err != nil {
		tf.Failed(diags, "Cannot update the deployment group", err)
		return
	}
	private = model.take(group, report.Members)
	tf.WritePrivate(ctx, resp.Private, private, diags)
	diags.Append(resp.State.Set(ctx, model)...)
	reportRollout(diags, report, diag.SeverityWarning, "The new arguments are saved, and the next apply runs only what is left.")
}

func (r *GroupResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	end := r.Deletes.Begin()
	defer end()
	diags := &resp.Diagnostics
	var model groupModel
	diags.Append(req.State.Get(ctx, &model)...)

	private := tf.ReadPrivate[groupPrivate](ctx, req.Private, diags)
	private.PlannedSources.check(ctx, "deployment group", diags)
	private.PlannedSources = nil // a delete that fails saves its private state
	tf.WritePrivate(ctx, resp.Private, private, diags)

	group := model.group(ctx, diags)
	group.InState = model.inState(private)
	r.enter(ctx, &model.Scope, diags)
	if diags.HasError() {
		return
	}
	report, err := fleet.Delete(ctx, r.Deployer, group)
	tf.Failed(diags, "Cannot delete the deployment group", err)
	if report != nil {
		reportRollout(diags, report, diag.SeverityError, "The group stays in state, and the next destroy does only what is left.")
	}
}
