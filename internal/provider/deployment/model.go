package deployment

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
)

type deploymentPrivate struct {
	Guards map[string]softwareconfig.Guard `json:"replace_on_change,omitempty"`
	Due    deployment.Due                  `json:"due,omitempty"`
	// UnstableID means that server_id may be unknown in a plan although the server stays.
	UnstableID    bool   `json:"in_stack,omitempty"`
	ResultVersion string `json:"result_version,omitempty"`
	// TakenOver means that the latest refresh found another create's claim.
	TakenOver    bool   `json:"taken_over,omitempty"`
	InlineDigest string `json:"inline_digest,omitempty"`
	// OtherFiles means that Heat has other files than state's digest stands for, as after a killed apply. That may also
	// have left the old files in the store, so an update is due even if nothing has to run.
	OtherFiles     bool            `json:"other_files,omitempty"`
	PlannedSources *plannedSources `json:"planned_sources,omitempty"`
}

func privateOf(deployed *deployment.Deployment) deploymentPrivate {
	due := deployed.Due
	if due == "" && deployed.RolledBack { // so that even a plan with no refresh offers the release again
		due = deployment.DueRolledBack
	}
	return deploymentPrivate{
		Guards: deployed.Guards, Due: due, UnstableID: !deployed.StableID, ResultVersion: deployed.ResultVersion,
		InlineDigest: deployed.InlineDigest,
	}
}

func (m resourceModel) ref() deployment.Ref {
	return deployment.Ref{ID: m.ID.ValueString(), ServerID: m.ServerID.ValueString(), Claim: m.Claim.ValueString(), InState: true}
}

// specOnServer is spec with the deployment's server.
func (m resourceModel) specOnServer(diags *diag.Diagnostics) deployment.Spec {
	spec := m.spec(diags)
	spec.ServerID, spec.InstanceID = m.ServerID.ValueString(), m.InstanceID.ValueString()
	return spec
}

// specToApply is the plan's spec, with the secrets that only the configuration has.
func (m resourceModel) specToApply(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) deployment.Spec {
	diags.Append(config.GetAttribute(ctx, path.Root("secret_inputs_wo"), &m.Secrets)...)
	return m.specOnServer(diags)
}

// arguments are for a comparison. Validation has reported those that are wrong.
func (m resourceModel) arguments() deployment.Arguments {
	return m.specOnServer(&diag.Diagnostics{}).Arguments
}

// current is the deployment as a state has it.
func (m resourceModel) current(private deploymentPrivate) deployment.Current {
	has := deployment.Current{Arguments: m.arguments(), Guards: private.Guards}
	has.InlineDigest = private.InlineDigest
	return has
}

// takeOutcome fills in what is computed.
func (m *resourceModel) takeOutcome(deployed *deployment.Deployment) {
	m.ID = types.StringValue(deployed.ID)
	m.Drift = tf.OptionalString(deployed.Drift)
	m.runResults = resultsOf(deployed)
}
