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

// reportRollout says how a rollout went. unfinished is the severity of one that was only interrupted.
func reportRollout(diags *diag.Diagnostics, report *fleet.Report, unfinished diag.Severity, whatNext string) {
	name := report.Group.Spec.Name
	warn(diags, fmt.Sprintf("Deployment group %q left something undone", name), fleet.Notes(report.Members, warningsOf))
	warn(diags, fmt.Sprintf("Deployment group %q ran CREATE where cloud-init failed", name), fleet.Notes(report.Members, cloudInitFailure))
	warn(diags, fmt.Sprintf("Deployment group %q shares servers with an unfinished rollout", name), describeLeftovers(leftoversOf(report.Members)))
	warnOfMemberNotices(diags, name, report.Members)
	warnOfMemberOutputs(diags, name, slices.DeleteFunc(slices.Clone(report.Members), keptItsResult), nil)
	warnOfServersLeftAlone(diags, name, report.LeftAlone)

	failures := report.Count(fleet.Failed)
	counts := fmt.Sprintf("%d failed, and max_failures is %d", failures, report.Group.MaxFailures)
	paragraphs := []string{report.Tally()}
	if report.Group.Spec.RollBack {
		paragraphs = append(paragraphs, report.Releases())
	}
	paragraphs = append(paragraphs, report.Failures(tf.Describe), whatNext)
	detail := strings.Join(slices.DeleteFunc(paragraphs, func(text string) bool { return text == "" }), "\n\n")
	interrupted := fmt.Sprintf("The rollout of %q was interrupted", name)
	switch {
	case report.RollbackFailed():
		diags.AddError(fmt.Sprintf("The rollout of %q stopped, and a rollback failed", name), detail)
	case report.RemovalFailed():
		diags.AddError(fmt.Sprintf("Deployment group %q could not remove a server", name),
			detail+` To remove a server whatever DELETE does, apply on_delete_failure = "continue".`)
	case report.TooManyFailed():
		diags.AddError(fmt.Sprintf("The rollout of %q stopped: %s", name, counts), detail)
	case !report.Complete() && unfinished == diag.SeverityError:
		diags.AddError(interrupted, detail)
	case !report.Complete():
		diags.AddWarning(interrupted, detail)
	case failures > 0:
		diags.AddWarning(fmt.Sprintf("The rollout of %q went on: %s", name, counts), detail)
	}
}

func warnOfMemberNotices(diags *diag.Diagnostics, name string, members []fleet.Member) {
	notices := fleet.FullNotes(members, func(member fleet.Member) string { return strings.Join(member.Notices, "\n") })
	warn(diags, fmt.Sprintf("Deployment group %q has notices from its servers", name), notices)
}

// warnOfMemberOutputs takes the outputs in state by label.
func warnOfMemberOutputs(diags *diag.Diagnostics, name string, members []fleet.Member, inState map[string]map[string]string) {
	changed := fleet.Notes(members, func(member fleet.Member) string {
		if member.Leaving {
			return ""
		}
		return changedOutputs(member.Deployment, inState[member.Label])
	})
	warn(diags, fmt.Sprintf("Terraform changes an output of deployment group %q", name), changed)
}

func leftoversOf(members []fleet.Member) (leftovers []deployment.Leftover) {
	for _, member := range members {
		if member.Deployment != nil {
			leftovers = append(leftovers, member.Deployment.Leftovers...)
		}
	}
	return leftovers
}

func keptItsResult(member fleet.Member) bool {
	return member.Unaffected || member.Outcome == fleet.NotTried
}

func warningsOf(member fleet.Member) string { return strings.Join(member.Warnings, "\n") }

func cloudInitFailure(member fleet.Member) string {
	if member.Deployment == nil {
		return ""
	}
	return member.Deployment.CloudInitFailure
}

func warnOfServersLeftAlone(diags *diag.Diagnostics, name string, leftAlone []*deployment.Deployment) {
	if len(leftAlone) == 0 {
		return
	}
	var lines []string
	for _, deployed := range leftAlone {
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
		wasPending := textIn(before[member.Label], "status") == heat.DeploymentInProgress
		switch {
		case member.Remaining == fleet.RemainingTakenOver:
			return "A later create with the same name and owner has taken this deployment over, so an apply of the group here fails, " +
				"and a destroy leaves it in place.\n" + fleet.TakenOverAdvice
		case member.Remaining == fleet.RemainingFailed && wasPending:
			return member.Deployment.Failure
		}
		return ""
	})
	warn(diags, fmt.Sprintf("Deployment group %s needs attention", m.Name), news)

	warnOfMemberNotices(diags, m.Name.ValueString(), members)
	inState, sensitive := map[string]map[string]string{}, m.SensitiveOutputs.Elements()
	for label, plain := range m.Outputs.Elements() {
		inState[label] = allOutputs(plain, sensitive[label])
	}
	warnOfMemberOutputs(diags, m.Name.ValueString(), members, inState)
}
