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
	if !exists {
		r.checkRun(ctx, config.runArguments, &resp.Diagnostics)
		return
	}
	private := tf.ReadPrivate[deploymentPrivate](ctx, req.Private, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	moves := plan.movesFrom(state)
	replacing := slices.Clone(moves)
	// Any edit of a stack makes its outputs unknown, and a replacement cannot be called off when the server turns out
	// the same. So for a stack's server the plan has an update, and Update does the replacing if it is needed.
	if len(moves) > 0 && private.UnstableID {
		plan.ID, plan.Claim, replacing = types.StringUnknown(), types.StringUnknown(), nil
	}
	if !state.ConfigID.IsNull() && plan.tripsGuard(state.runArguments, private.Guards) {
		replacing.Append(path.Root("input_values"))
	}
	step := deployment.Decide(deployment.FromState(state.Status.ValueString(), private.Due), deployment.Wanted{
		// Only the apply can tell whether an instance_id that is added names a new machine.
		Changed: plan.mayRun(state.runArguments) || !plan.InstanceID.Equal(state.InstanceID),
		Moved:   len(moves)+len(replacing) > 0, Wait: plan.mayWait(),
	})
	// The create of a replacement would take a deployment back from another state, whereas Update refuses.
	if step.Kind == deployment.Replace && !private.TakenOver {
		resp.RequiresReplace = replacing
	}
	r.checkRename(ctx, state.Name, plan.Name, []string{plan.ServerID.ValueString()}, &resp.Diagnostics)
	if explanation := dueExplanations[private.Due]; explanation != "" {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Deployment %s needs an apply", state.Name), explanation)
	}
	if plan.runResults = state.runResults; step.Kind != deployment.Nothing {
		plan.runResults = unknownResults()
		r.checkRun(ctx, config.runArguments, &resp.Diagnostics)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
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
