package deployment

import (
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// warn adds a warning, unless there is no detail. Terraform shows only one of the warnings that share a summary,
// so a summary names the server if the detail is that server's own.
func warn(diags *diag.Diagnostics, summary, detail string) {
	if detail != "" {
		diags.AddWarning(summary, detail)
	}
}

// reportRun says how a run ended. Ctrl-C is only a warning, since an error would taint a run that is going well.
func reportRun(diags *diag.Diagnostics, deployed *deployment.Deployment, err error, whatNext string) {
	warn(diags, "Runs from elsewhere were not delivered", deployed.Undelivered)
	warn(diags, "CREATE ran although cloud-init failed on "+deployed.ServerID, deployed.CloudInitFailure)
	warn(diags, "An unfinished rollout has left a deployment on "+deployed.ServerID, describeLeftovers(deployed.Leftovers))
	warnOfNotices(diags, deployed.Name, deployed.ServerID, deployed.Notices)
	warnOfOutputs(diags, deployed, nil)
	switch {
	case errors.Is(err, run.ErrStoppedWaiting):
		detail := fmt.Sprintf("%s of deployment %q goes on, and is saved as IN_PROGRESS. The next apply waits for it.", deployed.Action, deployed.Name)
		if deployed.Warning != "" {
			detail += "\n\nIt had not started. " + deployed.Warning
		}
		diags.AddWarning("Stopped waiting for the deployment", detail)
	case err != nil && deployed.Status == heat.DeploymentInProgress:
		diags.AddError("Cannot follow the deployment", tf.Describe(err)+"\n\nIts run may go on, and is saved as IN_PROGRESS. The next apply waits for it. "+
			"A new deployment is tainted too, so run `terraform untaint` on it first, or it is cancelled and run again.")
	case err != nil:
		diags.AddError("The deployment failed", tf.Describe(err)+"\n\n"+whatNext)
	default:
		warn(diags, fmt.Sprintf("Deployment %q lacks outputs", deployed.Name), deployed.Warning)
	}
}

// reportRefresh tells of a result for which no apply was waiting. The model is the state before the refresh.
func (m resourceModel) reportRefresh(diags *diag.Diagnostics, deployed *deployment.Deployment) {
	warnOfNotices(diags, deployed.Name, deployed.ServerID, deployed.Notices)
	warnOfOutputs(diags, deployed, allOutputs(m.Outputs, m.SensitiveOutputs))
	wasPending := m.Status.ValueString() == heat.DeploymentInProgress
	if wasPending && deployed.Failure != "" {
		diags.AddWarning("The deployment failed while nothing was waiting for it", deployed.Failure+"\n\nThe next apply tries again.")
	}
}

func warnOfNotices(diags *diag.Diagnostics, name, serverID string, notices []string) {
	warn(diags, fmt.Sprintf("Deployment %q has a notice from %s", name, serverID), tf.JoinWarnings(notices))
}

func warnOfOutputs(diags *diag.Diagnostics, deployed *deployment.Deployment, inState map[string]string) {
	warn(diags, fmt.Sprintf("Terraform changes an output of deployment %q", deployed.Name), changedOutputs(deployed, inState))
}

func reportDelete(diags *diag.Diagnostics, model resourceModel, removed deployment.Removed, err error) {
	warn(diags, "The deployment was removed without a successful DELETE", removed.Warning)
	warnOfNotices(diags, model.Name.ValueString(), model.ServerID.ValueString(), removed.Notices)
	_, runFailed := errors.AsType[*deployment.RunError](err)
	switch {
	case errors.Is(err, deployment.ErrGone):
	case errors.Is(err, openstack.ErrClaimed):
		diags.AddWarning("The deployment was left in place", fmt.Sprintf("Deployment %s was not deleted, as %s. If this was a replacement, "+
			"no DELETE ran, and CREATE ran only if instance_id or a replace_on_change input had changed. To run it again, change triggers.", model.Name, err))
	case runFailed:
		diags.AddError("The deployment failed", err.Error()+"\n\nThe deployment stays in state, and the next destroy tries again. "+
			`To remove it whatever DELETE does, apply on_delete_failure = "continue" first.`)
	default:
		tf.Failed(diags, "Cannot delete the deployment", err)
	}
}
