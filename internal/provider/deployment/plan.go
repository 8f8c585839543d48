package deployment

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// dueExplanations say why a plan has an update although no argument changed.
var dueExplanations = map[deployment.Due]string{
	deployment.DueRebuilt:     "Its machine was rebuilt, so CREATE runs again.",
	deployment.DueUnfinished:  "An apply was interrupted as it stored a change, so the arguments are stored again. Nothing runs.",
	deployment.DueUnpublished: "Its pending run is missing from the node's document, so it is published again.",
	deployment.DueRolledBack:  "Its last UPDATE failed and was rolled back. UPDATE runs again, unless the configuration has gone back too.",
	deployment.DueUndone:      "An interrupted destroy started its DELETE, so CREATE runs again.",
}

func (r *Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config resourceModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		config.validate(&resp.Diagnostics)
	}
}

func (r *Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	config, plan, state, exists := tf.ReadPlan[resourceModel](ctx, req, diags)
	private := tf.ReadPrivate[deploymentPrivate](ctx, req.Private, diags)
	if diags.HasError() {
		return
	}
	content := plan.planContent(ctx, state.runArguments, diags)
	if !exists {
		r.checkRun(ctx, config, content, diags)
		private.PlannedSources = plan.plannedSources()
		tf.WritePrivate(ctx, resp.Private, private, diags)
		diags.Append(resp.Plan.Set(ctx, plan)...)
		return
	}

	forecast := deployment.Foresee(state.refreshed(private), plan.desired(content), plan.mayWait())
	if private.OtherFiles && content.inline == nil {
		plan.FileResults = tf.UnknownFileResults()
	}
	if forecast.MayReplace {
		replacing := r.replacingArguments(state, private, forecast.Difference)
		resp.RequiresReplace = replacing
		if len(replacing) == 0 { // Update does the replacing, if that turns out to be needed
			plan.ID, plan.Claim = types.StringUnknown(), types.StringUnknown()
			warnOfGuards(diags, state.Name, forecast)
		}
	}
	r.checkRename(ctx, state.Name, plan.Name, []string{plan.ServerID.ValueString()}, diags)
	state.warnOfForecast(diags, forecast)
	plan.runResults, plan.Drift = state.runResults, state.Drift
	if forecast.MayRun {
		plan.runResults, plan.Drift = unknownResults(), types.StringUnknown()
		r.checkRun(ctx, config, content, diags)
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// replacingArguments returns the arguments for which Terraform itself is to replace the deployment.
//
// Terraform cannot call a replacement off when an unknown value turns out the same, so where it is safe the plan has
// an update instead. Terraform plans again in the apply, when the value is known, and then insists on that update.
func (r *Resource) replacingArguments(state resourceModel, private deploymentPrivate, diff deployment.Difference) (arguments path.Paths) {
	if private.TakenOver { // the create of a replacement would take it back from another state, whereas Update refuses
		return nil
	}
	// On a node, DELETE has to come before the old machine is destroyed, which only a replacement brings about.
	// But any edit of a stack makes its servers' ids unknown.
	if diff.OtherServer && !private.UnstableID {
		arguments.Append(path.Root("server_id"))
	}
	if diff.OtherInstance && !private.UnstableID {
		arguments.Append(path.Root("instance_id"))
	}
	// The plan in an apply follows no refresh. With none, then, the first plan may have promised an update.
	isFirstPlan := r.wasRefreshed(state)
	if diff.OtherGuard && isFirstPlan {
		arguments.Append(path.Root("input_values"))
	}
	return arguments
}

// checkRun checks the configuration's values against its script, or its software config if that exists yet, and against its server.
// Otherwise Terraform plans again in the apply, and the check is made then, before anything is sent.
func (r *Resource) checkRun(ctx context.Context, config resourceModel, content plannedContent, diags *diag.Diagnostics) {
	_, namesKnown := plannedEntries(config.InputValues)
	spec := config.specOnServer(diags)
	r.checkValues(ctx, config.runArguments, content, serverValues{spec: spec, namesKnown: namesKnown}, diags)
	if !r.canCheck(config.runArguments, diags) || config.ServerID.IsUnknown() {
		return
	}
	spec.Inline = config.inlineForServerCheck(content)
	err := r.Deployer.CheckServer(ctx, spec)
	config.refuse(diags, spec, err)
}

func warnOfGuards(diags *diag.Diagnostics, name types.String, forecast deployment.Forecast) {
	if len(forecast.Guards) == 0 {
		return
	}
	summary := fmt.Sprintf("Deployment %s may be replaced", name)
	consequence := "is not known yet. If it turns out to differ, DELETE runs and then CREATE."
	if forecast.OtherGuard {
		summary = fmt.Sprintf("Deployment %s is replaced", name)
		consequence = "has changed, so DELETE runs and then CREATE."
	}
	diags.AddAttributeWarning(path.Root("input_values"), summary, fmt.Sprintf("The input %q has replace_on_change, and its value %s", forecast.Guards[0], consequence))
}

// warnOfForecast tells of what the refresh has found, which no argument in the plan shows.
func (m resourceModel) warnOfForecast(diags *diag.Diagnostics, forecast deployment.Forecast) {
	drift := terminal.Indent(m.Drift.ValueString())
	explanation := dueExplanations[forecast.Due]
	if forecast.Due == deployment.DueDrifted {
		explanation = "Its machine has changed since the last run, so UPDATE runs again:\n\n" + drift
	}
	warn(diags, fmt.Sprintf("Deployment %s needs an apply", m.Name), explanation)
	if forecast.KeepsDrift {
		diags.AddWarning(fmt.Sprintf("Deployment %s has drift that no apply repairs", m.Name),
			"Its machine has changed since the last run:\n\n"+drift+"\n\n"+m.driftAdvice())
	}
}

// refreshed is the state, as a plan compares with it.
func (m resourceModel) refreshed(private deploymentPrivate) deployment.Refreshed {
	return deployment.Refreshed{
		Current: m.current(private), Status: m.Status.ValueString(), Due: private.Due,
		Drifted: m.Drift.ValueString() != "", Behind: private.OtherFiles,
	}
}

// desired is the plan, with what it does not know yet.
func (m resourceModel) desired(content plannedContent) deployment.Desired {
	values, namesKnown := plannedEntries(m.InputValues)
	wants := deployment.Desired{Arguments: m.arguments(), Unknown: unknownInputs(values, namesKnown)}
	wants.InlineDigest = content.inline.Digest()
	wants.Unknown.Content = m.hasUnknownContent(content)
	wants.Unknown.ServerID = m.ServerID.IsUnknown()
	wants.Unknown.InstanceID = m.InstanceID.IsUnknown()
	return wants
}
