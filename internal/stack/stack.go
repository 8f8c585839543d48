// Package stack creates, updates, reads and deletes Heat stacks, and decides when an update is needed at all.
package stack

import (
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// Definition is what a stack is made from, as its user spells it.
type Definition struct {
	Template    string
	Files       map[string]string
	Environment string
	Parameters  map[string]any // jsonvalues; they beat the environment's
	Tags        []string
}

// Spec is what the user asks for.
type Spec struct {
	Name string
	Definition
	// Secrets are values for hidden parameters that are never recorded. A new SecretsVersion has them sent.
	Secrets        map[string]any
	SecretsVersion string
	Rollback, Wait bool
	// Timeout is Heat's limit for the action. Without TimeoutExact, a stack that has a longer one keeps it.
	Timeout      time.Duration
	TimeoutExact bool
}

// Record is what is remembered of a stack between runs.
type Record struct {
	heat.StackRef
	Definition
	SecretsVersion string
	Status         heat.StackStatus
	// Claim names the create that made or took over the stack, and is in its tags too. An imported stack may have none.
	Claim string
	Private
}

// Private is the part of a Record that is kept in Terraform's private state. It is stored as JSON, so fields are only ever added.
type Private struct {
	// Key is a random secret, and Serial counts the applies. Both go into the digest of the hidden values that an update
	// leaves in a tag, by which the next apply can tell whether a killed one has sent those values.
	Key    string `json:"key,omitempty"`
	Serial int    `json:"serial,omitempty"`
	// Creating says that the create was left running, and that neither its success nor a later action has been seen.
	Creating bool `json:"creating,omitempty"`
	// Secrets names the parameters that have their values from Spec.Secrets.
	Secrets []string `json:"secrets,omitempty"`
	// Unconfirmed names the secrets sent with an action that has not been seen to succeed. A rollback would drop them,
	// so the next update sends them again.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
	// Aliases names the resource_registry entries that Heat copied in from the cloud's global environment. They are no drift.
	Aliases []string `json:"aliases,omitempty"`
	// Hidden names the hidden parameters that have a value in Heat, which keeps one even when it is no longer given.
	Hidden []string `json:"hidden,omitempty"`

	// Unseen names the hidden parameters that had a value at import. Heat does not show it, so the first value that is
	// configured for each is assumed to be the same, and is not sent.
	Unseen []string `json:"unseen,omitempty"`
	// Assumed names those of them that have been given a value which has not changed since. An update leaves Heat its own.
	Assumed []string `json:"assumed,omitempty"`
	// KeepEnvironment says that the environment came with an import and has not been configured since.
	KeepEnvironment bool `json:"keep_environment,omitempty"`
	// ImportedAs is the stack's status and time at import, until either changes. A failure from before the import is not retried.
	ImportedAs string `json:"imported_as,omitempty"`
	// Endings identifies the texts that may have lost their last newline to the tool that made the stack.
	// It is nil if they have not been looked for.
	Endings hot.Endings `json:"endings,omitzero"`
}

// Result is a stack as last seen.
type Result struct {
	Record
	Outputs  []heat.StackOutput
	Rollback bool
	// Failure is why a stack had failed before it was imported.
	Failure string
}

// Manager works on one project's stacks. With an Owner, a create takes over a stack that has the same name and owner.
type Manager struct {
	Heat   *heat.Client
	Owner  string
	Claims *openstack.Claims
	// Names orders the creates and deletes of one name. Heat's own check lets two creates through if they come together.
	Names *keyed.Locks
}

const (
	actionCreate   = "CREATE"
	actionRollback = "ROLLBACK"
	actionDelete   = "DELETE"
	actionSuspend  = "SUSPEND"

	createInProgress heat.StackStatus = "CREATE_IN_PROGRESS"
	createFailed     heat.StackStatus = "CREATE_FAILED"
	updateInProgress heat.StackStatus = "UPDATE_IN_PROGRESS"
	updateFailed     heat.StackStatus = "UPDATE_FAILED"
	deleteInProgress heat.StackStatus = "DELETE_IN_PROGRESS"
	deleteComplete   heat.StackStatus = "DELETE_COMPLETE"
)

// Broken reports whether the last create or update did not take. A finished rollback is such a failure.
func Broken(status heat.StackStatus) bool {
	return status == createFailed || status == updateFailed || status.Action() == actionRollback && !status.InProgress()
}

// Deleted reports whether a stack is gone, though Heat still shows it.
func Deleted(status heat.StackStatus) bool { return status == deleteComplete }

// Deleting reports whether a delete has begun, after which a stack can only be made anew.
func Deleting(status heat.StackStatus) bool { return status.Action() == actionDelete }

// statusAndTime changes with each action on a stack, so it tells one action's status from the same status of the next.
func statusAndTime(stack heat.Stack) string { return string(stack.Status) + " " + stack.UpdatedTime }

// observe copies the stack's status and outputs, and drops the notes that its status has made obsolete.
func (r *Result) observe(stack heat.Stack) {
	r.Status, r.Rollback = stack.Status, !stack.DisableRollback
	if stack.Outputs != nil {
		r.Outputs = stack.Outputs
	}
	if r.ImportedAs != statusAndTime(stack) {
		r.ImportedAs = ""
	}
	if !stack.Status.InProgress() && !Broken(stack.Status) {
		r.Creating, r.Unconfirmed = false, nil
	}
	r.Creating = r.Creating && mayBeOfCreate(stack.Status)
}
