// Package fleet rolls one config out to many servers.
//
// A group has no object of its own: it is the deployments that bear its id. So what a killed apply made is still
// found, and the id serves as the group's claim, since a Create that takes over a saved group gives it a new one.
//
// Create, Update and Delete find the members, and hand them to roll. That is the place to start reading.
package fleet

import (
	"errors"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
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
	// BeforeEach and AfterEach go around each run on a server. Either may be nil.
	BeforeEach, AfterEach *Step
	// RunTimeout and DeleteTimeout start anew for each server when its turn comes.
	RunTimeout, DeleteTimeout time.Duration
	// DespiteDeleteFailure removes a member whose DELETE fails.
	DespiteDeleteFailure bool

	// InState has the ids of the deployments in state, each with the version of its result.
	InState map[string]string

	// unsaved is set during the first rollout.
	unsaved bool
	// previous has the targets in state, by server, during an Update.
	previous map[string]Target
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

	// changed is set by CompareWith.
	changed bool
}

func (t Target) ref() deployment.Ref { return deployment.Ref{ID: t.DeploymentID, ServerID: t.ServerID} }

// withState adds what state knows to a reference that came from Heat.
func (g Group) withState(ref deployment.Ref) deployment.Ref {
	ref.ResultVersion, ref.InState = g.InState[ref.ID]
	return ref
}

// SpecFor returns the deployment that the group wants on one server.
func (g Group) SpecFor(target Target) deployment.Spec {
	spec := g.Spec
	spec.ServerID, spec.InstanceID = target.ServerID, target.InstanceID
	spec.PinnedKey = target.PinnedKey
	spec.Group = &deployment.Membership{ID: g.ID, Label: target.Label, Unsaved: g.unsaved}
	spec.InputValues = Overlay(spec.InputValues, target.InputValues)
	spec.Timeout = g.RunTimeout
	return spec
}

// CompareWith takes the group that is in state. Each target keeps its pinned key unless the user has released that,
// and is marked if the arguments alone make an UPDATE due.
func (g Group) CompareWith(previous Group) {
	before := byServer(previous.Targets)
	for i, target := range g.Targets {
		old, wasTarget := before[target.ServerID]
		if !wasTarget {
			continue
		}
		diff := g.diff(previous.SpecFor(old).Arguments, target)
		g.Targets[i].changed = diff.Changed && !diff.Moved()
		if !diff.ReleasesKey {
			g.Targets[i].PinnedKey = old.PinnedKey
		}
	}
}

// Key returns the fingerprint that state should pin for a member. Once the user has released a pin, no key is pinned
// again until the member's deployment has the change that released it.
func (g Group) Key(member Member) string {
	if member.PinnedKey != "" || member.Deployment == nil {
		return member.PinnedKey
	}
	diff := g.diff(member.Deployment.Arguments, member.Target)
	if diff.ReleasesKey {
		return ""
	}
	return member.Deployment.KeyFingerprint
}

// diff compares a deployment's arguments with those that the group wants on a server.
func (g Group) diff(has deployment.Arguments, target Target) deployment.Difference {
	return deployment.Diff(deployment.Current{Arguments: has}, deployment.Desired{Arguments: g.SpecFor(target).Arguments})
}

func byServer(targets []Target) map[string]Target {
	found := make(map[string]Target, len(targets))
	for _, target := range targets {
		found[target.ServerID] = target
	}
	return found
}
