package deployment

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

func (r *GroupResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config groupModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); !resp.Diagnostics.HasError() {
		config.validate(&resp.Diagnostics)
		config.validateInstanceIDs(&resp.Diagnostics)
		config.validateOwnValues(&resp.Diagnostics)
	}
}

func (r *GroupResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, plan, state, exists := tf.ReadPlan[groupModel](ctx, req, &resp.Diagnostics)
	private := tf.ReadPrivate[groupPrivate](ctx, req.Private, &resp.Diagnostics)
	if config.checkServersDiffer(&resp.Diagnostics); resp.Diagnostics.HasError() {
		return
	}
	r.checkRename(ctx, state.Name, plan.Name, slices.Collect(maps.Values(tf.StringMap(plan.Servers))), &resp.Diagnostics)
	content := plan.planContent(ctx, state.runArguments, private.InlineDigest, &resp.Diagnostics)
	mayRun := plan.planResults(state, content.changed, private.Drift)
	if mayRun {
		r.checkRuns(ctx, config, content, &resp.Diagnostics)
	}
	if drift := state.describeDrift(private.Drift); drift != "" && plan.Actions.Equal(state.Actions) {
		resp.Diagnostics.AddWarning(fmt.Sprintf("Deployment group %s needs an apply", state.Name),
			"These machines have changed since their last run, so UPDATE runs again there:\n\n"+drift)
	}
	// An unknown `remaining` is what tells Update that Heat has to hear of the change.
	plan.Remaining, plan.Outputs = state.Remaining, state.Outputs
	if mayRun || content.changed || !exists || len(state.Remaining.Elements()) > 0 ||
		!plan.Servers.Equal(state.Servers) || !plan.Name.Equal(state.Name) || !plan.Actions.Equal(state.Actions) {
		plan.Remaining, plan.Outputs = types.MapUnknown(types.StringType), outputsOf(plan.Results)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// checkRuns is checkRun for each set of values that a server may get. It stops at the first error.
func (r *GroupResource) checkRuns(ctx context.Context, config groupModel, content plannedContent, diags *diag.Diagnostics) {
	shared, own, values := config.spec(diags), config.ownValues(diags), config.values()
	for _, label := range slices.Sorted(maps.Keys(own)) {
		spec := shared
		spec.InputValues = fleet.Overlay(shared.InputValues, own[label])
		r.checkSpec(ctx, config.runArguments, content, spec, values.namesKnown(label), label, diags)
	}
	if len(own) == 0 || len(own) < len(config.Servers.Elements()) {
		r.checkSpec(ctx, config.runArguments, content, shared, !values.opaque, "", diags)
	}
}

// describeDrift says how the servers that an apply would repair have drifted.
func (m groupModel) describeDrift(drift map[string]string) string {
	var members []fleet.Member
	for label, reason := range tf.StringMap(m.Remaining) {
		if fleet.Remaining(reason) == fleet.RemainingDrifted {
			members = append(members, fleet.Member{Target: fleet.Target{Label: label}})
		}
	}
	return fleet.Notes(members, func(member fleet.Member) string { return drift[member.Label] })
}

// planResults keeps the results of the servers on which nothing can run, and reports whether there are others.
// Before the first rollout, state is the zero value.
func (m *groupModel) planResults(state groupModel, newContent bool, drift map[string]string) (mayRun bool) {
	if m.Servers.IsUnknown() {
		m.Results, m.SensitiveOutputs = types.MapUnknown(memberResultType), types.MapUnknown(textMapType)
		return true
	}
	everywhere := newContent || m.InstanceIDs.IsUnknown() || m.acceptsNewKey(state.runArguments)
	newValues := m.values().changesFrom(state.values())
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
			Changed: everywhere || remaining[old.Label] != "" || instance.IsUnknown() || instance.ValueString() != old.InstanceID ||
				newValues(label, old.Label) || m.reconsiders(state.runArguments, drift[old.Label]),
			Wait: m.mayWait(),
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
