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
	// Unpublished means that the server cannot see the pending run, and Undeliverable that publishing would not mend that.
	Unpublished, Undeliverable bool
	// Unfinished means that an apply was killed as it stored a change that runs nothing.
	Unfinished bool
	// RolledBack means that the latest run is a rollback.
	RolledBack bool
	// OwesAfter means that the step after a run is owed, and Drained that this very apply has done the step before.
	OwesAfter, Drained bool
	// Tried means that this very apply has started or taken up the latest run. If that fails, the next apply tries again.
	Tried bool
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
	// Steps means that there is a step before or after each run.
	Steps bool
	// RollBack means that a failed UPDATE is to be rolled back, and Reverted that one which has succeeded is.
	RollBack, Reverted bool
}

// Step is what to do next about a deployment.
type Step struct {
	Kind Kind
	// Action is set for Run, Skip, RollBack and Before.
	Action string
	// Due is set if the step is needed even though the configuration may not have changed.
	Due Due
}

// Kind is the kind of a Step.
type Kind int

const (
	// Nothing leaves the results as they are, though the record in Heat may change.
	Nothing Kind = iota
	// Amend stores the arguments again, and runs nothing.
	Amend
	// Follow waits for the pending run.
	Follow
	// Publish shows the pending run to its server again.
	Publish
	// Supersede waits for the pending run if it has started, and otherwise withdraws it.
	Supersede
	// Cancel stops the pending run, even if it has started.
	Cancel
	// Replace destroys the deployment and makes it anew.
	Replace
	// Run starts the action.
	Run
	// Skip stores the new content, and runs nothing, as the action is not among those that run.
	Skip
	// RollBack starts an UPDATE with the last content that succeeded.
	RollBack
	// Before and After do a group's step around a run.
	Before
	After
)

// Due says why a deployment needs an apply although its arguments have not changed. It is kept in state.
type Due string

// Reasons for Due.
const (
	DueAfterStep   Due = "after_each pending"
	DueRolledBack  Due = "rolled back"
	DueDrifted     Due = "drifted"
	DueFailed      Due = "failed"
	DueRebuilt     Due = "rebuilt"
	DueUnpublished Due = "unlisted" // users see this word in a group's remaining
	DueUnfinished  Due = "outdated"
	DueUndone      Due = "undone"
	// DueUnread is a result that state lacks, and that the refresh was not allowed to read. An apply reads it.
	DueUnread Due = "unread"
)

// Decide is the one place that says what runs when. Plan, refresh, apply and a group's rollout all ask it. An apply
// executes the step and asks again, until the answer is Nothing.
func Decide(has Observed, wants Wanted) Step {
	step := decideRun(has, wants)
	startsRun := step.Kind == Run || step.Kind == RollBack
	if startsRun && wants.Steps && !has.Drained {
		step.Kind = Before
	}
	return step
}

func decideRun(has Observed, wants Wanted) Step {
	if wants.Removed {
		return decideRemoval(has, wants)
	}
	has.Drifted = has.Drifted && wants.runs(wire.ActionUpdate) // nothing else would repair it
	if wants.Moved && has.Status != "" {
		return Step{Kind: Replace, Due: has.due()}
	}
	if has.Status == heat.DeploymentInProgress {
		return decidePending(has, wants)
	}
	if rollbackIsDue(has, wants) {
		return Step{Kind: RollBack, Action: wire.ActionUpdate}
	}
	action := dueAction(has, wants)
	switch {
	case action == "":
		return decideSettled(has)
	case wants.runs(action):
		return Step{Kind: Run, Action: action, Due: has.due()}
	}
	return Step{Kind: Skip, Action: action, Due: has.due()}
}

func decideRemoval(has Observed, wants Wanted) Step {
	pending := has.Status == heat.DeploymentInProgress
	switch {
	case pending && !has.Deleting:
		return Step{Kind: Cancel}
	case pending && has.Undeliverable:
		return Step{Kind: Supersede}
	case pending:
		return Step{Kind: Follow}
	case has.Succeeded && !has.Tried && wants.runs(wire.ActionDelete):
		return Step{Kind: Run, Action: wire.ActionDelete}
	}
	return Step{Kind: Nothing}
}

func decidePending(has Observed, wants Wanted) Step {
	outdated := wants.Changed || wants.Readdressed || has.Deleting
	switch {
	case outdated && !has.Tried, has.Undeliverable:
		return Step{Kind: Supersede, Due: has.due()}
	case has.Unpublished:
		return Step{Kind: Publish, Due: has.due()}
	case wants.Wait:
		return Step{Kind: Follow}
	case has.Unfinished:
		return Step{Kind: Amend, Due: DueUnfinished}
	}
	return Step{Kind: Nothing}
}

// decideSettled is for a deployment that has nothing to run or to wait for.
func decideSettled(has Observed) Step {
	switch {
	case has.RolledBack && !has.Tried: // a refresh does not know whether the configuration has gone back too
		return Step{Kind: Amend, Due: DueRolledBack}
	case has.Unfinished:
		return Step{Kind: Amend, Due: DueUnfinished}
	case has.OwesAfter && has.Status == heat.DeploymentComplete:
		return Step{Kind: After, Due: DueAfterStep}
	}
	return Step{Kind: Nothing}
}

func rollbackIsDue(has Observed, wants Wanted) bool {
	if wants.Reverted {
		return !has.Tried
	}
	updateFailed := has.Tried && has.Created && has.Status == heat.DeploymentFailed
	return wants.RollBack && updateFailed && !has.RolledBack && !has.Rebuilt
}

// dueAction returns the action that a deployment with no pending run needs, or "".
func dueAction(has Observed, wants Wanted) string {
	outdated := wants.Changed || has.Status == heat.DeploymentFailed
	switch {
	case wants.Reverted:
		return ""
	case has.Rebuilt && outdated && !wants.runs(wire.ActionCreate): // a new machine would get nothing otherwise
		return wire.ActionUpdate
	case has.Rebuilt:
		return wire.ActionCreate
	case has.Tried:
		return ""
	case !has.Created:
		return wire.ActionCreate
	case outdated || has.Drifted:
		return wire.ActionUpdate
	}
	return ""
}

func (w Wanted) runs(action string) bool { return slices.Contains(w.Actions, action) }

func (o Observed) due() Due {
	switch {
	case o.Rebuilt:
		return DueRebuilt
	case o.Status == heat.DeploymentFailed:
		return DueFailed
	case o.Deleting:
		return DueUndone
	case o.Unpublished:
		return DueUnpublished
	case o.RolledBack:
		return DueRolledBack
	case o.Drifted:
		return DueDrifted
	}
	return ""
}

// FromState returns what the latest refresh observed, as far as a plan needs it.
func FromState(status string, due Due) Observed {
	return Observed{
		Status: status, Created: status != "" && due != DueUndone,
		Deleting: due == DueUndone, Rebuilt: due == DueRebuilt, Drifted: due == DueDrifted, Unpublished: due == DueUnpublished,
		Unfinished: due == DueUnfinished || due == DueUnread, RolledBack: due == DueRolledBack, OwesAfter: due == DueAfterStep,
	}
}
