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
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if !resp.Diagnostics.HasError() {
		config.validate(&resp.Diagnostics)
		config.validateInstanceIDs(&resp.Diagnostics)
		config.validateOwnValues(&resp.Diagnostics)
		config.validateSteps(&resp.Diagnostics)
	}
}

func (r *GroupResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	diags := &resp.Diagnostics
	config, plan, state, exists := tf.ReadPlan[groupModel](ctx, req, diags)
	private := tf.ReadPrivate[groupPrivate](ctx, req.Private, diags)
	config.checkServersDiffer(diags)
	if diags.HasError() {
		return
	}
	r.checkRename(ctx, state.Name, plan.Name, slices.Collect(maps.Values(tf.StringMap(plan.Servers))), diags)
	content := plan.planContent(ctx, state.runArguments, diags)
	if !exists {
		private.PlannedSources = plan.plannedSources()
		tf.WritePrivate(ctx, resp.Private, private, diags)
	}

	forecasts := plan.foresee(state, private, content)
	plan.planResults(state, forecasts)
	state.warnOfDrift(diags, forecasts, private.Drift)
	mayRun := plan.Servers.IsUnknown() || slices.ContainsFunc(forecasts, func(forecast fleet.Forecast) bool { return forecast.MayRun })
	if mayRun {
		r.checkRuns(ctx, config, content, diags)
		r.checkServers(ctx, config, content, forecasts, diags)
	}

	// An unknown `remaining` is what tells Update that there is a rollout to do.
	plan.Remaining, plan.Outputs = state.Remaining, state.Outputs
	if !exists || mayRun || plan.needsRollout(state, private, content, forecasts) {
		plan.Remaining, plan.Outputs = types.MapUnknown(types.StringType), outputsOf(plan.Results)
	}
	diags.Append(resp.Plan.Set(ctx, plan)...)
}

// foresee returns a forecast for each server of the plan. Before the first rollout, state is the zero value.
func (m groupModel) foresee(state groupModel, private groupPrivate, content plannedContent) []fleet.Forecast {
	planned := m.wantedMembers(content.inline.Digest())
	planned.ID = state.ID.ValueString()
	planned.Spec.Wait = m.mayWait()

	standings := map[string]fleet.Standing{}
	remaining := tf.StringMap(state.Remaining)
	for label, result := range state.Results.Elements() {
		standings[label] = fleet.Standing{Status: textIn(result, "status"), Remaining: fleet.Remaining(remaining[label]), Drifted: private.Drift[label] != ""}
	}

	values, unknownContent := m.values(), m.hasUnknownContent(content)
	servers, instances := m.Servers.Elements(), m.InstanceIDs.Elements()
	return planned.Foresee(state.wantedMembers(private.InlineDigest), standings, func(label string) deployment.Unknown {
		unknown := values.unknownOn(label)
		unknown.Content = unknownContent
		unknown.ServerID = servers[label].IsUnknown()
		unknown.InstanceID = m.InstanceIDs.IsUnknown() || instances[label] != nil && instances[label].IsUnknown()
		return unknown
	})
}

// needsRollout reports whether an apply has something to store or to remove, even if it runs nothing on the listed servers.
func (m groupModel) needsRollout(state groupModel, private groupPrivate, content plannedContent, forecasts []fleet.Forecast) bool {
	if len(state.Remaining.Elements()) > 0 || !m.Servers.Equal(state.Servers) {
		return true
	}
	if len(forecasts) == 0 { // with no servers, only state has to hear of new content
		return m.hasUnknownContent(content) || content.inline.Digest() != private.InlineDigest || !m.ConfigID.Equal(state.ConfigID)
	}
	return slices.ContainsFunc(forecasts, func(forecast fleet.Forecast) bool { return forecast.Edited })
}

// planResults keeps the results of the servers on which nothing can run.
func (m *groupModel) planResults(state groupModel, forecasts []fleet.Forecast) {
	if m.Servers.IsUnknown() {
		m.Results, m.SensitiveOutputs = types.MapUnknown(memberResultType), types.MapUnknown(textMapType)
		return
	}
	oldResults, oldSensitive := state.Results.Elements(), state.SensitiveOutputs.Elements()
	results, sensitive := map[string]attr.Value{}, map[string]attr.Value{}
	for _, forecast := range forecasts {
		if forecast.MayRun {
			results[forecast.Label] = types.ObjectUnknown(memberResultType.AttrTypes)
			sensitive[forecast.Label] = types.MapUnknown(types.StringType)
		} else {
			results[forecast.Label] = oldResults[forecast.OldLabel]
			sensitive[forecast.Label] = oldSensitive[forecast.OldLabel]
		}
	}
	m.Results, m.SensitiveOutputs = types.MapValueMust(memberResultType, results), types.MapValueMust(textMapType, sensitive)
}

// warnOfDrift says how the servers that stay in the group have drifted. drift is by their labels in state.
func (m groupModel) warnOfDrift(diags *diag.Diagnostics, forecasts []fleet.Forecast, drift map[string]string) {
	var repaired, kept []fleet.Member
	byNewLabel := map[string]string{}
	for _, forecast := range forecasts {
		byNewLabel[forecast.Label] = drift[forecast.OldLabel]
		if forecast.Due == deployment.DueDrifted {
			repaired = append(repaired, fleet.Member{Target: forecast.Target})
		} else if forecast.KeepsDrift {
			kept = append(kept, fleet.Member{Target: forecast.Target})
		}
	}
	describe := func(member fleet.Member) string { return byNewLabel[member.Label] }
	if len(repaired) > 0 {
		diags.AddWarning(fmt.Sprintf("Deployment group %s needs an apply", m.Name),
			"These machines have changed since their last run, so UPDATE runs again there:\n\n"+fleet.Notes(repaired, describe))
	}
	if len(kept) > 0 {
		diags.AddWarning(fmt.Sprintf("Deployment group %s has drift that no apply repairs", m.Name),
			"These machines have changed since their last run:\n\n"+fleet.Notes(kept, describe)+"\n\n"+m.driftAdvice())
	}
}

// checkRuns is checkValues for each set of values that a server may get. It stops at the first error.
func (r *GroupResource) checkRuns(ctx context.Context, config groupModel, content plannedContent, diags *diag.Diagnostics) {
	shared, own, values := config.spec(diags), config.ownValues(diags), config.values()
	for _, label := range slices.Sorted(maps.Keys(own)) {
		spec := shared
		spec.InputValues = fleet.Overlay(shared.InputValues, own[label])
		r.checkValues(ctx, config.runArguments, content, serverValues{spec: spec, namesKnown: values.namesKnown(label), label: label}, diags)
	}
	someHaveNoneOfTheirOwn := len(own) == 0 || len(own) < len(config.Servers.Elements())
	if someHaveNoneOfTheirOwn {
		r.checkValues(ctx, config.runArguments, content, serverValues{spec: shared, namesKnown: !values.opaque}, diags)
	}
}

func (r *GroupResource) checkServers(ctx context.Context, config groupModel, content plannedContent, forecasts []fleet.Forecast, diags *diag.Diagnostics) {
	if !r.canCheck(config.runArguments, diags) {
		return
	}
	group := config.group(ctx, diags)
	group.Spec.Inline = config.inlineForServerCheck(content)
	err := group.CheckServers(ctx, r.Deployer, forecasts)
	config.refuse(diags, group.Spec, err)
}
