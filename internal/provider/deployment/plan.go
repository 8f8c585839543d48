package deployment

import (
	"context"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// dueExplanations say why a plan has an update although no argument changed.
var dueExplanations = map[deployment.Due]string{
	deployment.DueRebuilt:  "Its machine was rebuilt, so CREATE runs again.",
	deployment.DueUnlisted: "Its pending run is missing from the node's document, so it is published again.",
	deployment.DueUndone:   "An interrupted destroy started its DELETE, so CREATE runs again.",
}

func (r *Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config resourceModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.validate(&resp.Diagnostics)
	}
}

func (r *Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, plan, state, exists := tf.ReadPlan[resourceModel](ctx, req, &resp.Diagnostics)
	private := tf.ReadPrivate[deploymentPrivate](ctx, req.Private, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	content := plan.planContent(ctx, state.runArguments, private.InlineDigest, &resp.Diagnostics)
	if !exists {
		r.checkRun(ctx, config.runArguments, content, &resp.Diagnostics)
		resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
		return
	}
	if private.OtherFiles && content.inline == nil {
		plan.FileResults = tf.UnknownFileResults()
	}
	moves := plan.movesFrom(state)
	replacing := slices.Clone(moves)
	// Any edit of a stack makes its outputs unknown, and a replacement cannot be called off when the server turns out
	// the same. So for a stack's server the plan has an update, and Update does the replacing if it is needed.
	if len(moves) > 0 && private.UnstableID {
		plan.ID, plan.Claim, replacing = types.StringUnknown(), types.StringUnknown(), nil
	}
	// A script has no guards, and another tool has recorded no values to compare with.
	if !state.ConfigID.IsNull() && plan.tripsGuard(state.runArguments, private.Guards) {
		replacing.Append(path.Root("input_values"))
	}
	step := deployment.Decide(deployment.FromState(state.Status.ValueString(), private.Due), deployment.Wanted{
		// Only the apply can tell whether an instance_id that is added names a new machine.
		Changed: content.changed || private.OtherFiles || plan.mayRun(state) || !plan.InstanceID.Equal(state.InstanceID),
		Actions: defaultActions, // the refresh has left out of Due the drift that no action would repair
		Moved:   len(moves)+len(replacing) > 0, Wait: plan.mayWait(),
	})
	// The create of a replacement would take a deployment back from another state, whereas Update refuses.
	if step.Kind == deployment.Replace && !private.TakenOver {
		resp.RequiresReplace = replacing
	}
	r.checkRename(ctx, state.Name, plan.Name, []string{plan.ServerID.ValueString()}, &resp.Diagnostics)
	explanation := dueExplanations[private.Due]
	if private.Due == deployment.DueDrifted && !plan.reconsiders(state.runArguments, state.Drift.ValueString()) {
		explanation = "Its machine has changed since the last run, so UPDATE runs again:\n\n" + terminal.Indent(state.Drift.ValueString())
	}
	if explanation != "" {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Deployment %s needs an apply", state.Name), explanation)
	}
	if plan.runResults, plan.Drift = state.runResults, state.Drift; step.Kind != deployment.Nothing {
		plan.runResults, plan.Drift = unknownResults(), types.StringUnknown()
		r.checkRun(ctx, config.runArguments, content, &resp.Diagnostics)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// mayRun reports whether anything but the content differs from the state in a way that can start a run.
func (m resourceModel) mayRun(state resourceModel) bool {
	return !inputValuesContent.Same(m.InputValues, state.InputValues) || m.acceptsNewKey(state.runArguments) ||
		m.reconsiders(state.runArguments, state.Drift.ValueString())
}

// movesFrom returns the arguments that name another machine than the state's, or may. To add or remove
// instance_id names no other machine.
func (m resourceModel) movesFrom(state resourceModel) (changed path.Paths) {
	if !m.ServerID.Equal(state.ServerID) {
		changed.Append(path.Root("server_id"))
	}
	if !m.InstanceID.Equal(state.InstanceID) && !m.InstanceID.IsNull() && !state.InstanceID.IsNull() {
		changed.Append(path.Root("instance_id"))
	}
	return changed
}
