package deployment

import (
	"context"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

func (r *GroupResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config groupModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.validate(&resp.Diagnostics)
		config.validateServers(&resp.Diagnostics)
	}
}

func (r *GroupResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, plan, state, exists := tf.ReadPlan[groupModel](ctx, req, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	r.checkRename(ctx, state.Name, plan.Name, slices.Collect(maps.Values(tf.StringMap(plan.Servers))), &resp.Diagnostics)
	mayRun := plan.planResults(state)
	if mayRun {
		r.checkRun(ctx, config.runArguments, &resp.Diagnostics)
	}
	// An unknown `remaining` is what tells Update that Heat has to hear of the change.
	plan.Remaining = state.Remaining
	if mayRun || !exists || len(state.Remaining.Elements()) > 0 ||
		!plan.Servers.Equal(state.Servers) || !plan.Name.Equal(state.Name) || !plan.Actions.Equal(state.Actions) {
		plan.Remaining = types.MapUnknown(types.StringType)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// planResults keeps the results of the servers on which nothing can run, and reports whether there are others.
// Before the first rollout, state is the zero value.
func (m *groupModel) planResults(state groupModel) (mayRun bool) {
	if m.Servers.IsUnknown() {
		m.Results, m.SensitiveOutputs = types.MapUnknown(memberResultType), types.MapUnknown(textMapType)
		return true
	}
	everywhere := m.InstanceIDs.IsUnknown() || m.mayRun(state.runArguments)
	before, remaining := state.targetsByServer(), tf.StringMap(state.Remaining)
	oldResults, oldSensitive := state.Results.Elements(), state.SensitiveOutputs.Elements()
	servers, instances := tf.StringMap(m.Servers), m.InstanceIDs.Elements()
	results, sensitive := map[string]attr.Value{}, map[string]attr.Value{}
	for label := range m.Servers.Elements() {
		old := before[servers[label]]
		instance, _ := instances[label].(types.String)
		var has deployment.Observed
		if old.ServerID != "" {
			has = deployment.FromState(resultText(oldResults[old.Label], "status"), "")
		}
		wants := deployment.Wanted{ // the group is updated in place whatever happens to a member, so any difference is a change
			Changed: everywhere || remaining[old.Label] != "" || instance.IsUnknown() || instance.ValueString() != old.InstanceID, Wait: m.mayWait(),
		}
		if deployment.Decide(has, wants).Kind != deployment.Nothing {
			results[label], sensitive[label], mayRun = types.ObjectUnknown(memberResultType.AttrTypes), types.MapUnknown(types.StringType), true
		} else {
			results[label], sensitive[label] = oldResults[old.Label], oldSensitive[old.Label]
		}
	}
	m.Results, m.SensitiveOutputs = types.MapValueMust(memberResultType, results), types.MapValueMust(textMapType, sensitive)
	return mayRun
}
