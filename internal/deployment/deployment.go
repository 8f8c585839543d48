// Package deployment decides what a named deployment has to run, and runs it. Start at operation.converge: it observes
// the deployment, asks Diff what differs and Decide what to do about that, and executes the step. Package records stores the outcome.
package deployment

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ErrGone is a deployment that does not exist.
var ErrGone = errors.New("there is no such deployment")

// Deployer manages a project's deployments.
type Deployer struct {
	// IgnoreRebuilds keeps Read from asking each node whether its machine was made anew, or has drifted. A run still asks.
	IgnoreRebuilds bool
	// Files is the store for the deployments' files.
	Files *filestore.Store
	// Withheld, if set, reports whether an error is a refusal to credentials that can only plan.
	Withheld func(context.Context, error) bool

	project     records.Project
	rows        *rowFinder
	owner       string
	secretFiles *secretFiles

	claims openstack.Claims
	// naming is locked by server and name, for as long as a deployment of that name is being made or removed.
	naming keyed.Locks
	// changing holds the ids of the deployments that this process has begun to change.
	changing sync.Map
	// unusedConfigs is listed once, for all sweeps.
	unusedConfigs keyed.Cache[[]heat.ConfigSummary]
	// unusedByServer has, for a name, the ids of those that were derived for each server.
	unusedByServer keyed.Cache[map[string][]string]
	// inputFiles has, by manifest, the files that hold an input.
	inputFiles keyed.Cache[[]wire.FileEntry]
}

// New makes no request.
func New(heat heat.Software, configs *softwareconfig.Configs, channels *channel.Channels, owner string) *Deployer {
	return &Deployer{
		project:     records.Project{Heat: heat, Configs: configs, Channels: channels},
		rows:        &rowFinder{heat: heat, owner: owner},
		owner:       owner,
		secretFiles: &secretFiles{channels: channels},
	}
}

// Arguments are what the user says about a deployment. All of them can be read back from Heat.
type Arguments struct {
	Name, ServerID, InstanceID, ConfigID string
	// InlineDigest is that of the Inline which takes the place of ConfigID. With neither, another tool made the deployment.
	InlineDigest string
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
type Membership = records.Membership

// Spec is a deployment as it should be.
type Spec struct {
	Arguments
	Inline *Inline
	// Secrets has a nil for each value that is not known yet, as are those of SecretsFrom until a run is due.
	Secrets     map[string]any
	SecretsFrom map[string]SecretFile
	// PinnedKey, if set, is the fingerprint of the only key that Secrets may be sealed to.
	PinnedKey string
	Wait      bool
	// Timeout, if set, limits a Create or an Update, apart from the upload of files.
	Timeout time.Duration
	// RollBack has a failed UPDATE followed by the last content that succeeded. It needs Wait.
	RollBack bool
	// Steps need Wait too.
	Steps Steps
	// LikelyToRun says that the plan expects a run. An Update then stores the content, and tells the node to poll
	// faster, while it still reads the deployment.
	LikelyToRun bool
	// HeadStart, if set, has begun an Update already.
	HeadStart *HeadStart
	// Succeeded, if set, is called once the last run is known to have succeeded and no step is to follow. Only the
	// recording of that is then left, which any later refresh would do too.
	Succeeded func()
}

// Ref finds a deployment.
type Ref struct {
	ID, ServerID string
	// Claim is the one that its Create returned.
	Claim string
	// InState means that the id comes from Terraform's state, and not from a search of Heat, where anyone may have put it.
	InState bool
	// ResultVersion is that of the result in state, which Read then need not fetch again.
	ResultVersion string

	// row is as Members had it, which is new enough for a preview.
	row *heat.Deployment
	// listing, if set, has all of the server's rows, and is new enough for a change.
	listing []heat.Deployment
}

// Deployment is a deployment as it is.
type Deployment struct {
	Arguments
	ID, Owner, Claim       string
	Action, Status, Reason string
	// Result is nil while a run is pending, and if none has reported.
	Result         *Result
	Guards         map[string]softwareconfig.Guard
	KeyFingerprint string
	// Files is the digest of its manifest, if it has files, and FilesOwner says whose they are in the store.
	Files      string
	FilesOwner filestore.Owner
	// Drift says how the machine differs from what the latest run left. With DriftUnrepairable, no UPDATE is due for that.
	Drift             string
	DriftUnrepairable bool
	// ResultVersion is set if the whole result takes a request of its own, and changes whenever that does.
	// With ResultUnchanged, Read has spared that request, and the caller keeps the result that it has.
	ResultVersion   string
	ResultUnchanged bool
	// MachineUnread is set by Read if it was not allowed to look for drift, a rebuild or the pending run.
	MachineUnread bool
	// Due is set by Read, and so is Failure, which explains a run that Read found to have failed.
	Due     Due
	Failure string
	// Warning is set by Create and Update: why a pending run has not started, or what a successful one left out.
	Warning string
	// Undelivered is set by them too, if others have put runs in Heat for the node.
	Undelivered string
	// CloudInitFailure is set by them too, if CREATE has succeeded on a machine whose cloud-init failed.
	CloudInitFailure string
	// Notices are what the machine had to say of the runs whose end this call has recorded.
	Notices []string
	// Leftovers are set by Create and Update if they have started a run.
	Leftovers []Leftover
	// Changed is set by them too, if a run of the spec has succeeded.
	Changed bool
	// RolledBack means that the latest run is a rollback, and OwesAfter that Steps.After has yet to follow Steps.Before.
	RolledBack, OwesAfter bool
	// OwedLabels are those under which Steps.After was owed when the record was read.
	OwedLabels []string
	// StableID means that ServerID is unknown in a plan only if the server is being replaced.
	StableID bool

	// keeper is set by Members, Create and Update.
	keeper records.Keeper
}

// Leftover is another deployment on the same server, from a group's first rollout that failed and so is in no state.
type Leftover struct{ ID, Name, GroupID string }

// Result is what the latest run gave back.
type Result struct {
	Outputs, SensitiveOutputs map[string]string
	Stdout, Stderr            string
	ExitCode                  int
}

// Ref returns the way to find the deployment again.
func (d *Deployment) Ref() Ref {
	ref := Ref{ID: d.ID, ServerID: d.ServerID, Claim: d.Claim}
	if d.keeper != nil {
		ref.row = new(d.keeper.Stored().Row)
	}
	return ref
}
