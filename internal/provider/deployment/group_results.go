package deployment

import (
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
	Drift map[string]string `json:"drift,omitempty"`
}

// inState returns a state's fleet.Group.InState.
func (m groupModel) inState(private groupPrivate) map[string]string {
	versions, known := private.ResultVersions, map[string]string{}
	for _, result := range m.Results.Elements() {
		id := resultText(result, "id")
		known[id] = versions[id]
	}
	return known
}

// take stores the members' results. Those that the plan promised stay as they are, and so do those that have not changed.
func (m *groupModel) take(group fleet.Group, members []fleet.Member) groupPrivate {
	versions, drift := map[string]string{}, map[string]string{}
	planned, plannedSensitive := m.Results.Elements(), m.SensitiveOutputs.Elements()
	results, sensitive, remaining := map[string]attr.Value{}, map[string]attr.Value{}, map[string]string{}
	for _, member := range members {
		label := member.Label
		if member.Remaining != "" && remaining[label] == "" {
			remaining[label] = string(member.Remaining)
		}
		if !member.Leaving && member.Deployment != nil && member.Deployment.Drift != "" {
			drift[label] = member.Deployment.Drift
		}
		switch {
		case member.Leaving:
		case member.Unaffected || member.Deployment != nil && member.Deployment.ResultUnchanged:
			results[label], sensitive[label] = planned[label], plannedSensitive[label]
			versions[member.DeploymentID] = group.InState[member.DeploymentID]
		case member.Remaining == fleet.RemainingTakenOver: // the id is how later applies know it from one that is missing
			taken := &deployment.Deployment{ID: member.DeploymentID, Status: statusNotStarted, Reason: "The deployment has been taken over"}
			results[label], sensitive[label] = memberResult(taken, member.PinnedKey)
		default:
			results[label], sensitive[label] = memberResult(member.Deployment, group.Key(member))
			if member.Deployment != nil {
				versions[member.Deployment.ID] = member.Deployment.ResultVersion
			}
		}
	}
	m.ID, m.Remaining = types.StringValue(group.ID), tf.StringMapValue(remaining)
	m.Results, m.SensitiveOutputs = types.MapValueMust(memberResultType, results), types.MapValueMust(textMapType, sensitive)
	m.Outputs = outputsOf(m.Results)
	maps.DeleteFunc(versions, func(_, version string) bool { return version == "" })
	return groupPrivate{ResultVersions: versions, InlineDigest: group.Spec.InlineDigest, Drift: drift}
}

// outputsOf returns the outputs in results, as far as those are known.
func outputsOf(results types.Map) types.Map {
	if results.IsUnknown() {
		return types.MapUnknown(textMapType)
	}
	outputs := map[string]attr.Value{}
	for label, result := range results.Elements() {
		if outputs[label] = types.MapUnknown(types.StringType); !result.IsUnknown() {
			object, _ := result.(types.Object)
			outputs[label] = object.Attributes()["outputs"]
		}
	}
	return types.MapValueMust(textMapType, outputs)
}

func memberResult(deployed *deployment.Deployment, key string) (result types.Object, sensitiveOutputs types.Map) {
	if deployed == nil {
		deployed = &deployment.Deployment{Status: statusNotStarted, Reason: "The server has no deployment"}
	}
	run := resultsOf(deployed)
	return types.ObjectValueMust(memberResultType.AttrTypes, map[string]attr.Value{
		"id": tf.OptionalString(deployed.ID), "status": run.Status, "status_reason": run.StatusReason, "outputs": run.Outputs,
		"stdout": run.Stdout, "stderr": run.Stderr, "exit_code": run.ExitCode, "key_fingerprint": tf.OptionalString(key),
	}), run.SensitiveOutputs
}
