package deployment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// reportRollout says how a rollout went. One that was only interrupted is a warning, unless it had to finish.
func reportRollout(diags *diag.Diagnostics, report *fleet.Report, mustFinish bool, whatNext string) {
	name := report.Group.Spec.Name
	if warnings := fleet.Notes(report.Members, func(member fleet.Member) string { return member.Warning }); warnings != "" {
		diags.AddWarning(fmt.Sprintf("Deployment group %q left something undone", name), warnings)
	}
	if failures := fleet.Notes(report.Members, cloudInitFailure); failures != "" {
		diags.AddWarning(fmt.Sprintf("Deployment group %q ran CREATE where cloud-init failed", name), failures)
	}
	warnOfUnlisted(diags, name, report.Unlisted)
	add, failures := diags.AddError, report.Count(fleet.Failed)
	var summary string
	switch {
	case report.RemovalFailed():
		summary = fmt.Sprintf("Deployment group %q could not remove a server", name)
		whatNext += ` To remove a server whatever DELETE does, apply on_delete_failure = "continue".`
	case report.TooManyFailed():
		summary = fmt.Sprintf("The rollout of %q stopped: %d failed, and max_failures is %d", name, failures, report.Group.MaxFailures)
	case !report.Complete():
		if summary = fmt.Sprintf("The rollout of %q was interrupted", name); !mustFinish {
			add = diags.AddWarning
		}
	case failures > 0:
		add, summary = diags.AddWarning, fmt.Sprintf("The rollout of %q went on: %d failed, and max_failures is %d", name, failures, report.Group.MaxFailures)
	default:
		return
	}
	causes := fleet.Notes(report.Members, func(member fleet.Member) string {
		if member.Err == nil {
			return ""
		}
		return tf.Describe(member.Err)
	})
	add(summary, strings.TrimSpace(report.Tally()+"\n\n"+causes)+"\n\n"+whatNext)
}

func cloudInitFailure(member fleet.Member) string {
	if member.Deployment == nil {
		return ""
	}
	return member.Deployment.CloudInitFailure
}

func warnOfUnlisted(diags *diag.Diagnostics, name string, unlisted []*deployment.Deployment) {
	if len(unlisted) == 0 {
		return
	}
	var lines []string
	for _, deployed := range unlisted {
		lines = append(lines, fmt.Sprintf("%s: server %s, in group %s", deployed.Group.Label, deployed.ServerID, deployed.Group.ID))
	}
	slices.Sort(lines)
	diags.AddWarning(fmt.Sprintf("Deployment group %q left other servers alone", name), fmt.Sprintf(
		"It resumed an unfinished rollout of that name, which also has these servers:\n\n%s\n\nWith no owner in the provider block they may be "+
			"another state's, so no DELETE ran there. If they are yours and no longer wanted, import that group by its id and destroy it.",
		terminal.Indent(strings.Join(lines, "\n"))))
}

// warnOfNews reports what a refresh has found that no apply has told of.
func (m groupModel) warnOfNews(diags *diag.Diagnostics, members []fleet.Member) {
	before := m.Results.Elements()
	news := fleet.Notes(members, func(member fleet.Member) string {
		switch {
		case member.Remaining == fleet.RemainingTakenOver:
			return "A later create with the same name and owner has taken this deployment over, so an apply of the group here fails, " +
				"and a destroy leaves it in place.\n" + fleet.TakenOverAdvice
		case member.Remaining == fleet.RemainingFailed && resultText(before[member.Label], "status") == heat.DeploymentInProgress:
			return member.Deployment.Failure
		}
		return ""
	})
	if news != "" {
		diags.AddWarning(fmt.Sprintf("Deployment group %s needs attention", m.Name), news)
	}
}
