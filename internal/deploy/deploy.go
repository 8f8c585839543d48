// Package deploy runs software configs on servers, and keeps Heat's record of each run true.
package deploy

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

var (
	// ErrGone is a deployment that does not exist.
	ErrGone = errors.New("there is no such deployment")
	// ErrStoppedWaiting is a wait that was interrupted. The run goes on.
	ErrStoppedWaiting = errors.New("stopped waiting; the run goes on")
)

// Deployer manages a project's deployments. The deadline of each call's context is the run's timeout.
type Deployer struct {
	// IgnoreRebuilds keeps Read from asking each node whether its machine was made anew. A run still asks.
	IgnoreRebuilds bool

	heat  *heat.Client
	nodes *node.Nodes
	owner string

	claims   openstack.Claims
	naming   keyed.Locks
	configs  keyed.Cache[wire.Config]
	listings keyed.Cache[map[string]heat.Deployment]
	reads    atomic.Int64
	strays   keyed.Cache[[]heat.ConfigSummary]
	swept    sync.Map
	// strayRuns holds the tokens of run containers that no deployment referred to when this process first looked.
	strayRuns keyed.Cache[[]string]
	// derived holds the ids of the configs that this process has derived.
	derived sync.Map
}

// New makes no request.
func New(heat *heat.Client, nodes *node.Nodes, owner string) *Deployer {
	return &Deployer{heat: heat, nodes: nodes, owner: owner}
}

// Arguments are what the user says about a deployment. All of them can be read back from Heat.
type Arguments struct {
	Name, ServerID, InstanceID, ConfigID string
	// InputValues and Triggers hold jsonvalues.
	InputValues map[string]any
	Triggers    any
	// Actions is nil for the default: CREATE and UPDATE.
	Actions        []string
	SecretsVersion string
	// Group is set for a member of a deployment group.
	Group *Membership
}

// Membership ties a deployment to its group.
type Membership struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// Unsaved marks a member of a first rollout, which is in no state yet. The group's next Create takes it over.
	Unsaved bool `json:"unsaved,omitempty"`
}

// Spec is a deployment as it should be.
type Spec struct {
	Arguments
	Secrets map[string]any
	// PinnedKey, if set, is the fingerprint of the only key that Secrets may be sealed to.
	PinnedKey string
	Wait      bool
}

// Ref finds a deployment. Without ServerID the whole project is searched.
type Ref struct {
	ID, ServerID string
	// Claim is the one that its Create returned.
	Claim string
}

// Due says why a deployment needs an apply although its arguments have not changed.
type Due string

// Reasons for Due.
const (
	DueFailed   Due = "failed"
	DueRebuilt  Due = "rebuilt"
	DueUnlisted Due = "unlisted"
	DueUndone   Due = "undone"
)

// Deployment is a deployment as it is.
type Deployment struct {
	Arguments
	ID, Owner, Claim       string
	Action, Status, Reason string
	// Result is nil while a run is pending, and if none has reported.
	Result         *Result
	Guards         map[string]Guard
	KeyFingerprint string
	// Due is set by Read, and so is Failure, which explains a run that Read found to have failed.
	Due     Due
	Failure string
	// Warning is set by Create and Update: why a pending run has not started, or what a successful one left out.
	Warning string
	// Undelivered is set by them too, if others have put runs in Heat for the node.
	Undelivered string
	// InStack means that Heat delivers to the server.
	InStack bool

	// partial is set if the archive has more of the result.
	partial *tracked
}

// Result is what the latest run gave back.
type Result struct {
	Outputs, SensitiveOutputs map[string]string
	Stdout, Stderr            string
	ExitCode                  int
}

// Ref returns the way to find the deployment again.
func (d *Deployment) Ref() Ref { return Ref{d.ID, d.ServerID, d.Claim} }
