package fleet

import (
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// Member is a server's standing in its group.
type Member struct {
	Target
	// Leaving is set for a deployment on a server that is no longer among the targets.
	Leaving bool
	// Deployment is nil if there is none.
	Deployment *deployment.Deployment
	// Remaining says what is left for an apply to do there; it is empty for nothing.
	Remaining Remaining

	// Notices are what the machine had to say of the runs whose end a rollout or a refresh has just recorded.
	Notices []string

	// The rest is set by a rollout.
	Outcome Outcome
	Err     error
	// Warnings say what its turn left undone.
	Warnings []string
}

func (m *Member) warn(text string) {
	if text != "" {
		m.Warnings = append(m.Warnings, text)
	}
}

// take notes what a run has left. deployed is nil if nothing was stored.
func (m *Member) take(deployed *deployment.Deployment) {
	if deployed == nil {
		return
	}
	m.Deployment = deployed
	m.warn(deployed.Warning)
	m.warn(deployed.Undelivered)
	m.Notices = append(m.Notices, deployed.Notices...)
}

// Remaining is a reason for an apply. Users see it in state.
type Remaining string

// Reasons for Remaining, beside those of deployment.Due.
const (
	RemainingAfterStep  = Remaining(deployment.DueAfterStep)
	RemainingRolledBack = Remaining(deployment.DueRolledBack)
	RemainingDrifted    = Remaining(deployment.DueDrifted)
	RemainingFailed     = Remaining(deployment.DueFailed)
	RemainingInProgress = Remaining("in progress")
	RemainingMissing    = Remaining("missing")
	RemainingOutdated   = Remaining("outdated")
	RemainingRemoved    = Remaining("removed")
	RemainingTakenOver  = Remaining("taken over")
)

// match pairs each target with the deployment on its server. The deployments that are left over follow, as leaving.
func (g Group) match(deployments []*deployment.Deployment) []Member {
	members := make([]Member, len(g.Targets))
	unmatched := map[string]int{}
	for i, target := range g.Targets {
		members[i].Target = target
		unmatched[target.ServerID] = i
	}
	var inState, others []*deployment.Deployment // of two on one server, the one in state is the member
	for _, deployed := range deployments {
		if _, known := g.InState[deployed.ID]; known {
			inState = append(inState, deployed)
		} else {
			others = append(others, deployed)
		}
	}
	for _, deployed := range slices.Concat(inState, others) {
		if i, wanted := unmatched[deployed.ServerID]; wanted {
			members[i].Deployment = deployed
			delete(unmatched, deployed.ServerID)
			continue
		}
		target := Target{Label: deployed.Group.Label, ServerID: deployed.ServerID}
		members = append(members, Member{Target: target, Leaving: true, Deployment: deployed})
	}
	return members
}

// isCurrent reports whether a member's deployment has all of the group's arguments.
func (g Group) isCurrent(member Member) bool {
	return !g.diff(member.Deployment.Arguments, member.Target).Edited
}

// remainingAtRefresh says what an apply has to do for a member whose deployment has just been read.
func (g Group) remainingAtRefresh(member Member) Remaining {
	deployed := member.Deployment
	if member.Leaving {
		return RemainingRemoved
	}
	if deployed == nil {
		return RemainingMissing
	}
	diff := g.diff(deployed.Arguments, member.Target)
	step := deployment.Decide(deployment.FromState(deployed.Status, ""), deployment.Wanted{Wait: g.Spec.Wait})
	switch {
	case deployed.Due == deployment.DueDrifted && diff.OtherActions: // the group's actions may not repair it
		return RemainingOutdated
	case deployed.Due != "":
		return Remaining(deployed.Due)
	case step.Kind == deployment.Follow:
		return RemainingInProgress
	case diff.Edited:
		return RemainingOutdated
	}
	return ""
}

// remainingAfterRollout says what the next apply has to do for a member that has its Outcome.
func (g Group) remainingAfterRollout(member Member) Remaining {
	deployed := member.Deployment
	healthy := deployed != nil && deployed.Status == heat.DeploymentComplete
	switch {
	case member.Outcome == Succeeded || member.Outcome == Unchanged:
		return ""
	case member.Leaving:
		return RemainingRemoved
	case healthy && deployed.RolledBack:
		return RemainingRolledBack
	case healthy && deployed.OwesAfter:
		return RemainingAfterStep
	case member.Outcome == Failed || member.Outcome == RollbackFailed:
		return RemainingFailed
	case member.Outcome == Running:
		return RemainingInProgress
	case deployed == nil:
		return RemainingMissing
	case member.Unaffected && g.isCurrent(member):
		return ""
	}
	return RemainingOutdated
}

// keepReplaced gives the outcome Kept to each leaving member whose label has a new server that has not succeeded yet.
// The other members must have their Remaining.
func keepReplaced(members []Member) {
	successors := map[string]Member{}
	for _, member := range members {
		if !member.Leaving {
			successors[member.Label] = member
		}
	}
	for i := range members {
		member := &members[i]
		if !member.Leaving {
			continue
		}
		member.Remaining = RemainingRemoved
		successor, replaced := successors[member.Label]
		if !replaced {
			continue
		}
		if successor.Remaining != "" || successor.Deployment == nil {
			member.Outcome = Kept
		} else if successor.Deployment.Status != heat.DeploymentComplete { // with wait = false, an apply has nothing to do yet
			member.Outcome = Kept
			member.Remaining = ""
		}
	}
}
