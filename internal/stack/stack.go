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
	// Timeout is Heat's limit for the action. Unless it is Exact, a longer one that the stack has stays.
	Timeout      time.Duration
	TimeoutExact bool
}

// Record is what is remembered of a stack between runs.
type Record struct {
	heat.StackRef
	Definition
	SecretsVersion string
	Status         heat.StackStatus
	// Claim is the mark of the create that made or took over the stack. An imported stack may have none.
	Claim string
	Memory
}

// Memory is the part of a Record that users do not see. It is stored as JSON, so fields are only ever added.
type Memory struct {
	// Key and Serial go into the update mark.
	Key    string `json:"key,omitempty"`
	Serial int    `json:"serial,omitempty"`
	// Creating says that the create was left running, and that neither its success nor a later action has been seen.
	Creating bool `json:"creating,omitempty"`
	// Secrets names the parameters that have their values from Spec.Secrets.
	Secrets []string `json:"secrets,omitempty"`
	// Unconfirmed names the secrets sent with an action that has not been seen to succeed. A rollback drops them.
	Unconfirmed []string `json:"unconfirmed,omitempty"`
	// Aliases names the registry entries that Heat copied in from the cloud's global environment.
	Aliases []string `json:"aliases,omitempty"`
	// Hidden names the hidden values that Heat holds, which it goes on doing when they are no longer given.
	Hidden []string `json:"hidden,omitempty"`

	// Unseen names the hidden values that the stack had at import. The first value given for each is taken on trust.
	Unseen []string `json:"unseen,omitempty"`
	// KeepEnvironment says that the environment came with an import and has not been configured since.
	KeepEnvironment bool `json:"keep_environment,omitempty"`
	// ImportedAs is the status and time at import, while they last. A failure that old is not ours to retry.
	ImportedAs string `json:"imported_as,omitempty"`
	// Endings marks the texts that may have lost their last newline to the tool that made the stack.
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

// Manager does the work, on behalf of an owner if there is one.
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

func statusAndTime(stack heat.Stack) string { return string(stack.Status) + " " + stack.UpdatedTime }

// observe notes what Heat shows.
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
