package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

const (
	previewTimeout = 5 * time.Minute
	invalidSummary = "Invalid stack"
)

func (*Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	diags := &resp.Diagnostics
	var config resourceModel
	diags.Append(req.Config.Get(ctx, &config)...)
	if diags.HasError() {
		return
	}
	if tf.IsSet(config.ParametersWO) && config.ParametersWOVersion.IsNull() {
		diags.AddAttributeError(path.Root("parameters_wo"), "Missing parameters_wo_version",
			"Terraform cannot see a write-only value change. Set parameters_wo_version, and change it whenever parameters_wo should be sent.")
	}
	for action, value := range config.Timeouts.Attributes() {
		if limit, isGiven := config.timeout(action); isGiven && limit <= 0 {
			diags.AddAttributeError(path.Root("timeouts").AtName(action), "Invalid timeout", fmt.Sprintf("%s is not a duration above zero.", value))
		}
	}
	err := config.check()
	_, unreadable := errors.AsType[*hot.Error](err) // the attribute's own validator reports that
	// Validation also runs in a module's tests, where a mocked template declares nothing. The plan makes that check.
	if !unreadable && !errors.Is(err, stack.ErrNoParameters) {
		tf.Failed(diags, invalidSummary, err)
	}
}

// check passes a configuration that is not known yet.
func (m resourceModel) check() error {
	spec, err := m.spec(m.ParametersWO)
	if err != nil {
		return ignoreUnknown(err)
	}
	return stack.Check(spec)
}

func (r *Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	config, plan, state, exists := tf.ReadPlan[resourceModel](ctx, req, diags)
	if diags.HasError() {
		return
	}
	if err := config.check(); err != nil {
		tf.Failed(diags, invalidSummary, err)
		return
	}
	ctx, cancel := context.WithTimeout(ctx, previewTimeout)
	defer cancel()
	if config.Environment.IsNull() {
		plan.Environment = types.StringNull()
	}
	switch {
	case !exists:
		r.planCreate(ctx, plan, config, diags)
	case state.Template.IsNull():
		diags.AddError("The stack has not been read yet", "A stack that was just moved here must be refreshed once. Plan without -refresh=false.")
	case plan.Name.Equal(state.Name): // a new name replaces the stack, and Terraform then plans that create separately
		private := tf.ReadPrivate[stack.Private](ctx, req.Private, diags)
		replace := r.planUpdate(ctx, &plan, config, state, private, diags)
		if replace {
			resp.RequiresReplace.Append(path.Root("status"))
		}
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

func (r *Resource) planCreate(ctx context.Context, plan, config resourceModel, diags *diag.Diagnostics) {
	spec, err := plan.spec(config.ParametersWO)
	if err != nil || !plan.Preview.ValueBool() {
		return
	}
	if !r.canAskHeat(ctx, plan.Scope, diags) {
		return
	}
	preview, err := r.Stacks.PreviewCreate(ctx, spec)
	_, wasDeleted := r.DeletedStacks.Load(spec.Name)
	if err != nil && wasDeleted {
		// A destroy makes this plan first, and an imported stack's configuration need not be enough to create it.
		diags.AddWarning(fmt.Sprintf("The stack %s cannot be made again as it is configured", spec.Name),
			"An apply would fail, but a destroy goes through.\n\n"+tf.Describe(err))
		return
	}
	r.reportPreview(ctx, spec.Name, preview, err, diags)
}

// planUpdate keeps status and outputs known unless Heat has work to do. It reports whether the stack must be replaced.
func (r *Resource) planUpdate(ctx context.Context, plan *resourceModel, config, state resourceModel, private stack.Private, diags *diag.Diagnostics) bool {
	if config.Environment.IsNull() && private.KeepEnvironment {
		plan.Environment = state.Environment
	}
	if tf.IsWhollyKnown(plan.Files) && tf.IsSet(plan.Files) && tf.IsSet(state.Files) &&
		maps.EqualFunc(tf.StringMap(plan.Files), tf.StringMap(state.Files), hot.SameFile) {
		plan.Files = state.Files
	}
	plan.Claim, plan.Status, plan.Outputs = state.Claim, types.StringUnknown(), types.DynamicUnknown()
	prior, err := state.record(private)
	if tf.Failed(diags, "Cannot read the stack's state", err) {
		return false
	}
	if prior.NeedsReplacing() {
		diags.AddWarning(fmt.Sprintf("The stack %s will be replaced", prior.Name), fmt.Sprintf("It is %s.", prior.Status))
		return true
	}

	spec, err := plan.spec(config.ParametersWO)
	secretsUnknown := false
	if errors.Is(err, tf.ErrUnknown) && plan.ParametersWOVersion.Equal(state.ParametersWOVersion) {
		spec, err = plan.spec(types.DynamicNull()) // with the same version they are not sent, so unknown secrets must not plan a change
		secretsUnknown = true
	}
	if err != nil {
		tf.Failed(diags, invalidSummary, ignoreUnknown(err))
		return false
	}
	step, err := stack.Decide(prior, spec)
	if _, suspended := errors.AsType[*stack.SuspendedError](err); suspended {
		diags.AddError(fmt.Sprintf("The stack %s cannot be changed", prior.Name),
			tf.SentenceEnd(err.Error())+" To destroy it as it is, use `terraform destroy -refresh=false`.")
		return false
	}
	if tf.Failed(diags, invalidSummary, err) {
		return false
	}
	if len(step.Trusted) > 0 {
		diags.AddWarning(fmt.Sprintf("Hidden parameters of the stack %s are taken on trust", prior.Name), fmt.Sprintf(
			"Heat does not show the values that the stack had when it was imported, so the first ones given here do not count as a change: %s.\n\n"+
				"To have a value sent, change it, or parameters_wo_version, after this apply.", strings.Join(step.Trusted, ", ")))
	}
	switch {
	case !step.Send && !step.Await:
		plan.Status, plan.Outputs = state.Status, state.Outputs
	case step.Send && !secretsUnknown && r.canAskHeat(ctx, state.Scope, diags):
		preview, err := r.Stacks.PreviewUpdate(ctx, prior, spec, step, plan.Preview.ValueBool())
		r.reportPreview(ctx, prior.Name, preview, err, diags)
	}
	return false
}

// canAskHeat signs in, and reports whether a plan can make requests. It cannot while the provider block has unknown
// arguments; Terraform plans again during the apply.
func (r *Resource) canAskHeat(ctx context.Context, scope tf.Scope, diags *diag.Diagnostics) bool {
	if r.Services == nil {
		return false
	}
	_, err := r.Cloud.Scope(ctx)
	return !errors.Is(err, openstack.ErrSettingsUnknown) && r.EnterScope(ctx, &scope, diags)
}

func (r *Resource) reportPreview(ctx context.Context, name string, preview stack.Preview, err error, diags *diag.Diagnostics) {
	if tf.Failed(diags, fmt.Sprintf("The stack %s cannot be applied", name), err) {
		return
	}
	if preview.Unavailable != nil && !r.Reader.Withheld(ctx, preview.Unavailable) {
		diags.AddWarning(fmt.Sprintf("Heat could not preview the stack %s", name),
			"The apply may still work, for example if it first creates what is missing. `preview = false` turns this check off.\n\n"+tf.Describe(preview.Unavailable))
	}
	var losses []string
	if len(preview.Replaced) > 0 {
		losses = append(losses, "Heat would replace:\n"+stack.List(preview.Replaced))
	}
	if len(preview.Deleted) > 0 {
		losses = append(losses, "Heat would delete:\n"+stack.List(preview.Deleted))
	}
	verb := "destroys"
	if len(losses) == 0 {
		verb = "may destroy"
	}
	if len(preview.Unsure) > 0 {
		losses = append(losses, "Heat cannot tell whether these would stay. It gives them up even in a preview of no change, "+
			"as it does when a resource has failed or uses another's attributes:\n"+stack.List(preview.Unsure))
	}
	if len(losses) > 0 {
		diags.AddWarning(fmt.Sprintf("Updating the stack %s %s some of its resources", name, verb), strings.Join(losses, "\n\n"))
	}
}
