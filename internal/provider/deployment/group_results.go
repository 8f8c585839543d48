package deployment

import (
	"cmp"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

type groupPrivate struct {
	// ResultVersions is by deployment id.
	ResultVersions map[string]string `json:"result_versions,omitempty"`
	InlineDigest   string            `json:"inline_digest,omitempty"`
	// Drift is by label.
	Drift          map[string]string `json:"drift,omitempty"`
	PlannedSources *plannedSources   `json:"planned_sources,omitempty"`
}

// inState returns a state's fleet.Group.InState.
func (m groupModel) inState(private groupPrivate) map[string]string {
	versions, known := private.ResultVersions, map[string]string{}
	for _, result := range m.Results.Elements() {
		id := textIn(result, "id")
		known[id] = versions[id]
	}
	return known
}

// keepFromState gives the members whose machines could not be asked what state knows of those.
func (m groupModel) keepFromState(members []fleet.Member, private groupPrivate) {
	remaining := tf.StringMap(m.Remaining)
	for i, member := range members {
		if member.Leaving || member.Deployment == nil {
			continue
		}
		member.Deployment.KeepFromState(deployment.Due(remaining[member.Label]), private.Drift[member.Label])
		members[i].Remaining = cmp.Or(member.Remaining, fleet.Remaining(member.Deployment.Due))
	}
}

// take stores the members' results, and returns the private state that goes with them.
func (m *groupModel) take(group fleet.Group, members []fleet.Member) groupPrivate {
	private := groupPrivate{ResultVersions: map[string]string{}, InlineDigest: group.Spec.InlineDigest, Drift: map[string]string{}}
	kept, keptSensitive := m.Results.Elements(), m.SensitiveOutputs.Elements()
	results, sensitive := map[string]attr.Value{}, map[string]attr.Value{}
	for _, member := range members {
		if member.Leaving {
			continue
		}
		label, deployed := member.Label, member.Deployment
		if deployed != nil && deployed.Drift != "" {
			private.Drift[label] = deployed.Drift
		}
		keepsResult := member.Unaffected || deployed != nil && deployed.ResultUnchanged
		switch {
		case keepsResult:
			results[label], sensitive[label] = kept[label], keptSensitive[label]
			private.ResultVersions[member.DeploymentID] = group.InState[member.DeploymentID]
		case member.Remaining == fleet.RemainingTakenOver: // the id is how later applies know it from one that is missing
			taken := &deployment.Deployment{ID: member.DeploymentID, Status: statusNotStarted, Reason: "The deployment has been taken over"}
			results[label], sensitive[label] = memberResult(taken, member.PinnedKey)
		case deployed == nil:
			missing := &deployment.Deployment{Status: statusNotStarted, Reason: "The server has no deployment"}
			results[label], sensitive[label] = memberResult(missing, member.PinnedKey)
		default:
			results[label], sensitive[label] = memberResult(deployed, group.Key(member))
			private.ResultVersions[deployed.ID] = deployed.ResultVersion
		}
	}
	maps.DeleteFunc(private.ResultVersions, func(_, version string) bool { return version == "" })
	m.ID, m.Remaining = types.StringValue(group.ID), remainingOf(members)
	m.Results, m.SensitiveOutputs = types.MapValueMust(memberResultType, results), types.MapValueMust(textMapType, sensitive)
	m.Outputs = outputsOf(m.Results)
	return private
}

// remainingOf has the first reason for each label, so that of a label's new server comes before that of its old one.
func remainingOf(members []fleet.Member) types.Map {
	remaining := map[string]string{}
	for _, member := range members {
		if member.Remaining != "" && remaining[member.Label] == "" {
			remaining[member.Label] = string(member.Remaining)
		}
	}
	return tf.StringMapValue(remaining)
}

// outputsOf returns the outputs in results, as far as those are known.
func outputsOf(results types.Map) types.Map {
	if results.IsUnknown() {
		return types.MapUnknown(textMapType)
	}
	outputs := map[string]attr.Value{}
	for label, result := range results.Elements() {
		if result.IsUnknown() {
			outputs[label] = types.MapUnknown(types.StringType)
			continue
		}
		object, _ := result.(types.Object)
		outputs[label] = object.Attributes()["outputs"]
	}
	return types.MapValueMust(textMapType, outputs)
}

func memberResult(deployed *deployment.Deployment, key string) (result types.Object, sensitiveOutputs types.Map) {
	run := resultsOf(deployed)
	return types.ObjectValueMust(memberResultType.AttrTypes, map[string]attr.Value{
		"id": tf.OptionalString(deployed.ID), "status": run.Status, "status_reason": run.StatusReason, "outputs": run.Outputs,
		"stdout": run.Stdout, "stderr": run.Stderr, "exit_code": run.ExitCode, "key_fingerprint": tf.OptionalString(key),
	}), run.SensitiveOutputs
}
