// Package fleet rolls one config out to many servers.
//
// A group has no object of its own: it is the deployments that bear its id. So what a killed apply made is still
// found, and the id serves as the group's claim, since a Create that takes over a saved group gives it a new one.
package fleet

import (
	"errors"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// MaxServers limits a group.
const MaxServers = 5000

// ErrGone is a group without any member.
var ErrGone = errors.New("there is no such deployment group")

// Group is a deployment group as it should be.
type Group struct {
	ID string
	// Spec is what the members share; it names no server.
	Spec    deployment.Spec
	Targets []Target
	Pace
	// RunTimeout and DeleteTimeout start anew for each server when its turn comes.
	RunTimeout, DeleteTimeout time.Duration
	// DespiteDeleteFailure removes a member whose DELETE fails.
	DespiteDeleteFailure bool

	// InState has the ids of the deployments in state, each with the version of its result.
	InState map[string]string

	// unsaved is set during the first rollout.
	unsaved bool
}

// Target is one server of a group. It is known by ServerID, so a new label runs nothing.
type Target struct {
	Label, ServerID, InstanceID string
	// InputValues are laid over the group's.
	InputValues map[string]any
	// DeploymentID and PinnedKey are what state remembers, if anything.
	DeploymentID, PinnedKey string
	// Unaffected means that the plan promised that nothing runs there.
	Unaffected bool
}

func (t Target) ref() deployment.Ref { return deployment.Ref{ID: t.DeploymentID, ServerID: t.ServerID} }

// withState adds what state knows to a reference that came from Heat.
func (g Group) withState(ref deployment.Ref) deployment.Ref {
	ref.ResultVersion, ref.InState = g.InState[ref.ID]
	return ref
}

// Member is a server's standing in its group.
type Member struct {
	Target
	// Leaving is set for a deployment on a server that is no longer among the targets.
	Leaving bool
	// Deployment is nil if there is none.
	Deployment *deployment.Deployment
	// Remaining says what is left for an apply to do there; it is empty for nothing.
	Remaining Remaining
	// Outcome, Err and Warning are set by a rollout.
	Outcome Outcome
	Err     error
	Warning string
}

// Remaining is a reason for an apply. Users see it in state.
type Remaining string

// Reasons for Remaining, beside those of deployment.Due.
const (
	RemainingDrifted    = Remaining(deployment.DueDrifted)
	RemainingFailed     = Remaining(deployment.DueFailed)
	RemainingInProgress = Remaining("in progress")
	RemainingMissing    = Remaining("missing")
	RemainingOutdated   = Remaining("outdated")
	RemainingRemoved    = Remaining("removed")
	RemainingTakenOver  = Remaining("taken over")
)

func (g Group) spec(target Target) deployment.Spec {
	spec := g.Spec
	spec.ServerID, spec.InstanceID, spec.PinnedKey = target.ServerID, target.InstanceID, target.PinnedKey
	spec.Group = &deployment.Membership{ID: g.ID, Label: target.Label, Unsaved: g.unsaved}
	spec.InputValues, spec.Timeout = Overlay(spec.InputValues, target.InputValues), g.RunTimeout
	return spec
}

// Key returns the fingerprint that state should pin for a member. The user releases a pin by changing triggers, the
// secrets' version or the instance. No key is pinned again until the member's deployment has that change.
func (g Group) Key(member Member) string {
	if member.PinnedKey == "" && member.Deployment != nil && sameKeyTerms(member.Deployment.Arguments, g.spec(member.Target).Arguments) {
		return member.Deployment.KeyFingerprint
	}
	return member.PinnedKey
}

func sameKeyTerms(a, b deployment.Arguments) bool {
	return a.SecretsVersion == b.SecretsVersion && strings.EqualFold(a.InstanceID, b.InstanceID) && jsonvalue.Equal(a.Triggers, b.Triggers)
}

// isCurrent reports whether a member's deployment has all of the group's arguments.
func (g Group) isCurrent(member Member) bool {
	has, wants := member.Deployment.Arguments, g.spec(member.Target).Arguments
	return has.Name == wants.Name && has.ConfigID == wants.ConfigID && has.InlineDigest == wants.InlineDigest && *has.Group == *wants.Group && sameKeyTerms(has, wants) &&
		jsonvalue.Equal(has.Actions, wants.Actions) && jsonvalue.Equal(has.InputValues, wants.InputValues)
}

// match pairs each target with the deployment on its server. The deployments that are left over follow, as leaving.
func (g Group) match(deployments []*deployment.Deployment) []Member {
	members := make([]Member, len(g.Targets))
	byServer := map[string]int{}
	for i, target := range g.Targets {
		members[i].Target, byServer[target.ServerID] = target, i
	}
	var inState, others []*deployment.Deployment // of two on one server, the one in state is the member
	for _, deployed := range deployments {
		if _, known := g.InState[deployed.ID]; known {
			inState = append(inState, deployed)
		} else {
			others = append(others, deployed)
		}
	}
	for _, deployed := range append(inState, others...) {
		if i, wanted := byServer[deployed.ServerID]; wanted && members[i].Deployment == nil {
			members[i].Deployment = deployed
			continue
		}
		target := Target{Label: deployed.Group.Label, ServerID: deployed.ServerID}
		members = append(members, Member{Target: target, Leaving: true, Deployment: deployed})
	}
	return members
}

// keepReplaced gives the outcome Kept to each leaving member whose label has a new server that has not succeeded yet.
// The members that stay must have their Remaining.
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
		switch successor, replaced := successors[member.Label]; {
		case !replaced:
		case successor.Remaining != "" || successor.Deployment == nil:
			member.Outcome = Kept
		case successor.Deployment.Status != heat.DeploymentComplete: // with wait = false, an apply has nothing to do yet
			member.Outcome, member.Remaining = Kept, ""
		}
	}
}
