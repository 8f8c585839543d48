package deployment

import (
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Observed is what is known of a deployment. The zero value is one that does not exist.
type Observed struct {
	// Status is Heat's, for the latest run.
	Status string
	// Deleting means that the latest run is a DELETE.
	Deleting bool
	// Created means that its machine has had CREATE, and Succeeded that there is something for DELETE to undo.
	Created, Succeeded bool
	// Rebuilt means that the machine has been made anew since CREATE.
	Rebuilt bool
	// Drifted means that the machine's files or its check show a change since the latest run.
	Drifted bool
	// Unlisted means that the server cannot see the pending run, and Undeliverable that publishing would not mend that.
	Unlisted, Undeliverable bool
}

// Wanted is how the configuration differs from a deployment. A plan counts what is not known yet as different.
type Wanted struct {
	// Changed means another digest. Moved means another machine, or another value for a replace_on_change input.
	Changed, Moved bool
	// Readdressed means that instance_id differs, if only by being added or removed. A pending run has the old one.
	Readdressed bool
	// Removed means that the deployment is being destroyed.
	Removed bool
	// Actions are those that run the config. They tell Run from Skip, and drift counts only if they have UPDATE.
	Actions []string
	Wait    bool
}

// Step is what to do next about a deployment.
type Step struct {
	Kind Kind
	// Action is set for Run and Skip.
	Action string
	// Due is set if the step is needed even though the configuration may not have changed.
	Due Due
}

// Kind is the kind of a Step.
type Kind int

const (
	// Nothing leaves the results as they are, though the record in Heat may change.
	Nothing Kind = iota
	// Follow waits for the pending run.
	Follow
	// Publish shows the pending run to its server again.
	Publish
	// Supersede ends the pending run, after which there is another decision.
	Supersede
	// Replace destroys the deployment and makes it anew.
	Replace
	// Run starts the action.
	Run
	// Skip stores the new content, and runs nothing, as the action is not listed.
	Skip
)

// Due says why a deployment needs an apply although its arguments have not changed. It is kept in state.
type Due string

// Reasons for Due.
const (
	DueDrifted  Due = "drifted"
	DueFailed   Due = "failed"
	DueRebuilt  Due = "rebuilt"
	DueUnlisted Due = "unlisted"
	DueUndone   Due = "undone"
)

// Decide is the one place that says what runs when. Plan, refresh, apply and a group's rollout all ask it.
func Decide(has Observed, wants Wanted) Step {
	has.Drifted = has.Drifted && slices.Contains(wants.Actions, wire.ActionUpdate) // nothing else would repair it
	pending, due := has.Status == heat.DeploymentInProgress, has.due()
	outdated := wants.Changed || has.Status == heat.DeploymentFailed
	perform := func(action string) Step {
		if slices.Contains(wants.Actions, action) {
			return Step{Run, action, due}
		}
		return Step{Skip, action, due}
	}
	switch {
	case wants.Removed && pending && has.Deleting && !has.Undeliverable:
		return Step{Kind: Follow}
	case wants.Removed && (has.Succeeded || pending) && slices.Contains(wants.Actions, wire.ActionDelete): // a pending run may yet succeed
		return Step{Kind: Run, Action: wire.ActionDelete}
	case wants.Removed:
		return Step{}
	case wants.Moved && has.Status != "":
		return Step{Kind: Replace, Due: due}

	case pending && (wants.Changed || wants.Readdressed || has.Deleting || has.Undeliverable):
		return Step{Kind: Supersede, Due: due}
	case pending && has.Unlisted:
		return Step{Kind: Publish, Due: due}
	case pending && wants.Wait:
		return Step{Kind: Follow}
	case pending:
		return Step{}

	case has.Rebuilt && outdated && !slices.Contains(wants.Actions, wire.ActionCreate): // a new machine would get nothing otherwise
		return perform(wire.ActionUpdate)
	case has.Rebuilt || !has.Created:
		return perform(wire.ActionCreate)
	case outdated || has.Drifted:
		return perform(wire.ActionUpdate)
	}
	return Step{}
}

func (o Observed) due() Due {
	switch {
	case o.Rebuilt:
		return DueRebuilt
	case o.Status == heat.DeploymentFailed:
		return DueFailed
	case o.Deleting:
		return DueUndone
	case o.Unlisted:
		return DueUnlisted
	case o.Drifted:
		return DueDrifted
	}
	return ""
}

// FromState returns what the latest refresh observed, as far as a plan needs it.
func FromState(status string, due Due) Observed {
	return Observed{
		Status: status, Created: status != "" && due != DueUndone,
		Deleting: due == DueUndone, Rebuilt: due == DueRebuilt, Drifted: due == DueDrifted, Unlisted: due == DueUnlisted,
	}
}
