package deployment

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Create makes a deployment, or takes over one with the same server, name and owner, and runs what is due.
// Like Update, it returns the deployment beside an error if that now stands in Heat with the new arguments.
func (d *Deployer) Create(ctx context.Context, spec Spec) (*Deployment, error) {
	began := time.Now()
	limited, cancel := spec.limit(ctx, began)
	defer cancel()
	_, content, err := d.prepare(limited, spec)
	if err != nil {
		return nil, err
	}
	unlock, err := d.lockName(limited, spec.ServerID, spec.Name)
	if err != nil {
		return nil, err
	}
	unlock = sync.OnceFunc(unlock)
	defer unlock()
	keeper, others, err := d.claim(limited, spec)
	if err != nil {
		return nil, explainTimeout(limited, err)
	}
	previousClaim := keeper.Stored().Record.Claim
	claim := d.claims.New()
	op := d.newOperation(keeper, goalOf(spec, content, keeper, others).withClaim(d.owner, claim), began)
	op.beforeWait = unlock
	deployed, err := d.apply(ctx, op, others)

	// Only a take-over runs UPDATE here. If that has failed, it must not reach state: Terraform would taint it, and
	// the next apply would run DELETE on what had worked. A group saves nothing until its first rollout is complete.
	failed := err != nil && !errors.Is(err, run.ErrStoppedWaiting)
	if failed && deployed != nil && deployed.Action == wire.ActionUpdate && spec.Group == nil {
		err = fmt.Errorf("%w\n\nIt existed already, and this create is not saved. The next apply tries again", err)
		return nil, errors.Join(err, giveBack(ctx, keeper, previousClaim))
	}
	return deployed, err
}

// Update runs what is due for a deployment: UPDATE if its digest has changed, its last run failed or it has drifted,
// CREATE on a machine that has not had it, and otherwise nothing. A run in flight is waited for.
func (d *Deployer) Update(ctx context.Context, ref Ref, spec Spec) (*Deployment, error) {
	began := time.Now()
	limited, cancel := spec.limit(ctx, began)
	defer cancel()
	_, content, err := d.prepare(limited, spec)
	if err != nil {
		return nil, err
	}
	early, listing := spec.HeadStart.take()
	if early == nil && spec.LikelyToRun {
		early = d.project.StoreEarly(limited, spec.ServerID, spec.Name, content)
		var announcing sync.WaitGroup
		announcing.Go(func() { d.Announce(limited, spec.ServerID) })
		defer announcing.Wait()
	}
	defer early.Discard(ctx)
	ref.listing = listing
	keeper, others, err := d.openOwn(limited, ref)
	if err != nil {
		return nil, err
	}
	op := d.newOperation(keeper, goalOf(spec, content, keeper, others), began)
	op.early = early
	return d.apply(ctx, op, others)
}

// Amend stores the arguments that never start a run: the name, the actions and the group. If that adds DELETE, it
// keeps the spec's secrets for it.
func (d *Deployer) Amend(ctx context.Context, ref Ref, spec Spec) error {
	keeper, _, err := d.openOwn(ctx, ref)
	if err != nil {
		return err
	}
	record := keeper.Stored().Record
	record.Name = spec.Name
	record.Actions = spec.Actions
	record.Group = spec.Group
	return d.secretFiles.amend(ctx, keeper, spec, func() error {
		ctx, cancel := openstack.Overtime(ctx)
		defer cancel()
		return keeper.Relabel(ctx, record)
	})
}

// goalOf returns the goal that gives a deployment a spec's arguments. others are the server's rows.
func goalOf(spec Spec, content softwareconfig.Content, keeper records.Keeper, others []heat.Deployment) goal {
	stored := keeper.Stored()
	if !stored.Exists() && content.Extras().Files != "" {
		stored.Record.FilesKey = newFilesKey(spec.Name, others)
	}
	return goal{spec: spec, content: content, record: func(record records.Record) records.Record {
		record = recordFor(record, spec, content)
		record.FilesKey = stored.Record.FilesKey
		record.FilesOwner = filesOwnerFor(stored, spec, content)
		return record
	}}
}

// recordFor returns a record with a spec's arguments in it.
func recordFor(record records.Record, spec Spec, content softwareconfig.Content) records.Record {
	extras := content.Extras()
	record.Name = spec.Name
	record.SourceID = spec.ConfigID
	record.InlineDigest = spec.InlineDigest
	record.InstanceID = spec.InstanceID
	record.Group = spec.Group
	record.Actions = spec.Actions
	record.Triggers = wire.Encode(spec.Triggers)
	record.SecretsVersion = spec.SecretsVersion
	record.Digest = content.Digest(spec.Triggers, spec.SecretsVersion)
	record.Guards = content.Guards()
	record.Sensitive = content.StillSensitive(record.Sensitive)
	record.Files = extras.Files
	record.Unfinished = false
	record.RolledBack = false
	record.Watched = record.Watched || extras.Files != "" || extras.Check != ""
	record.ComponentActions = nil
	if record.Watched && content.Group == wire.GroupComponent {
		record.ComponentActions = content.Actions(nil)
	}
	return record
}

// apply uploads the files, converges, and tidies up. ctx does not have the spec's timeout, which the upload does not count towards.
func (d *Deployer) apply(ctx context.Context, op *operation, others []heat.Deployment) (*Deployment, error) {
	listedAt := time.Now()
	before := op.keeper.Stored()
	sweep := d.configSweep(ctx, op.spec.Name)
	op.beforeRun = sweep.begin
	op.leftovers = d.leftoversAmong(others, op.keeper.Stored().Row.ID)

	err := d.storeFiles(ctx, op)
	if err == nil {
		d.sweepMailboxes(ctx, op)
		err = op.converge(ctx)
	}
	limited, cancel := op.limit(ctx)
	defer cancel()
	deployed, err := op.outcome(limited, err)
	if deployed != nil && op.tried {
		deployed.Undelivered = d.undelivered(limited, op.latest, others, listedAt)
	}

	op.keeper.Close()
	op.early.Discard(ctx)
	sweep.finish(op.keeper.Stored())
	d.removeUnusedFiles(ctx, op, before)
	return deployed, err
}

// outcome returns the deployment and what went wrong. err is what converging gave.
func (o *operation) outcome(ctx context.Context, err error) (*Deployment, error) {
	if !o.saved {
		return nil, withNotices(explainTimeout(ctx, err), o.latest.notices)
	}
	if err == nil {
		err = o.keeper.LoadResult(ctx)
	}
	stored := o.keeper.Stored()
	if err == nil && stored.Row.Status == heat.DeploymentFailed {
		err = o.latest.failure(ctx)
	}
	if stored.Pending() && errors.Is(ctx.Err(), context.Canceled) {
		err = run.ErrStoppedWaiting
	}
	err = o.withRollback(err)

	deployed := view(stored)
	deployed.keeper = o.keeper
	deployed.Notices = o.latest.notices
	deployed.Changed = o.followed && stored.Row.Status == heat.DeploymentComplete && !stored.Record.RolledBack
	if o.started {
		deployed.Leftovers = o.leftovers
	}
	if errors.Is(err, run.ErrStoppedWaiting) {
		deployed.Warning = o.latest.obstacle
	}
	if o.followed && err == nil {
		deployed.Warning = o.latest.unwrittenOutputs(ctx)
	}
	if o.followed && err == nil && deployed.Action == wire.ActionCreate {
		deployed.CloudInitFailure = o.latest.cloudInitFailure(ctx)
	}
	run.LogFailure(ctx, "describe the drift", o.latest.addDrift(ctx, deployed, o.status)) // the next refresh has it
	return deployed, err
}

// withNotices is for an error that comes without a deployment, which would otherwise carry them.
func withNotices(err error, notices []string) error {
	for _, notice := range notices {
		err = fmt.Errorf("%w\n\nFrom the run before: %s", err, notice)
	}
	return err
}

func (s Spec) limit(ctx context.Context, began time.Time) (context.Context, context.CancelFunc) {
	if s.Timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, began.Add(s.Timeout))
}

func explainTimeout(ctx context.Context, err error) error {
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return fmt.Errorf("the time in the timeouts block ran out before the run could be stored: %w", err)
	}
	return err
}
