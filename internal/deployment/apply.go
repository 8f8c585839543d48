package deployment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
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
	_, wanted, err := d.prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	unlock, err := d.lockName(ctx, spec.ServerID, spec.Name)
	if err != nil {
		return nil, err
	}
	t, err := d.claim(ctx, spec)
	if err == nil {
		t.began = began
		err = t.begin(ctx, spec, wanted)
	}
	unlock()
	deployment, err := d.finish(ctx, t, spec, wanted, err)
	// Only a take-over runs UPDATE here. If that has failed, it must not reach state: Terraform would taint it, and
	// the next apply would run DELETE on what had worked. A group saves nothing until its first rollout is complete.
	if deployment != nil && deployment.Action == wire.ActionUpdate && spec.Group == nil && err != nil && !errors.Is(err, run.ErrStoppedWaiting) {
		return nil, errors.Join(fmt.Errorf("%w\n\nIt existed already, and this create is not saved. The next apply tries again", err), t.giveBack(ctx))
	}
	return deployment, err
}

// giveBack undoes a take-over's claim, for the state that may still have the deployment.
func (t *tracked) giveBack(ctx context.Context) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	next := t.record
	next.Claim = t.previousClaim
	return t.storeRecord(ctx, t.inputValues(), next, nil)
}

func (d *Deployer) lockName(ctx context.Context, serverID, name string) (unlock func(), err error) {
	return d.naming.Lock(ctx, serverID+"/"+name)
}

// Update runs what is due for a deployment: UPDATE if its digest has changed or its last run failed, CREATE on a
// machine that has not had it, and otherwise nothing. A run in flight is waited for.
func (d *Deployer) Update(ctx context.Context, ref Ref, spec Spec) (*Deployment, error) {
	began := time.Now()
	_, wanted, err := d.prepare(ctx, spec)
	if err != nil {
		return nil, err
	}
	t, err := d.loadOwn(ctx, ref)
	if err != nil {
		return nil, err
	}
	t.began = began
	return d.finish(ctx, t, spec, wanted, t.begin(ctx, spec, wanted))
}

// Amend stores the arguments that never start a run: the name, the actions and the group.
func (d *Deployer) Amend(ctx context.Context, ref Ref, arguments Arguments) error {
	t, err := d.loadOwn(ctx, ref)
	if err != nil {
		return err
	}
	amended := t.record
	amended.Name, amended.Actions, amended.Group = arguments.Name, arguments.Actions, arguments.Group
	if err := t.amend(ctx, nil, t.inputValues(), amended); err != nil {
		return err
	}
	t.keepSpare(ctx)
	return nil
}

// finish waits for the run if the spec asks for that, and returns the deployment. err is what starting the run gave.
func (d *Deployer) finish(ctx context.Context, t *tracked, spec Spec, wanted softwareconfig.Content, err error) (*Deployment, error) {
	if t == nil || !t.saved && err != nil {
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
			err = fmt.Errorf("the time in the timeouts block ran out before the run could be stored: %w", err)
		}
		return nil, err
	}
	if err == nil {
		t.keepSpare(ctx)
	}
	awaited := err == nil && t.Pending() && spec.Wait
	if awaited {
		err = t.followOnItsMachine(ctx, spec, wanted)
	} else if err == nil && t.Pending() {
		err = t.run().KeepListed(ctx)
	}
	if err == nil {
		err = t.loadWhole(ctx)
	}
	if err == nil && t.row.Status == heat.DeploymentFailed {
		err = t.failure(ctx)
	}
	if t.Pending() && errors.Is(ctx.Err(), context.Canceled) {
		err = run.ErrStoppedWaiting
	}
	t.cleaning.Wait()
	view := t.view()
	if errors.Is(err, run.ErrStoppedWaiting) && view != nil {
		view.Warning = t.obstacle
	} else if awaited && err == nil {
		view.Warning = t.unwrittenOutputs(ctx)
		if view.Action == wire.ActionCreate {
			view.CloudInitFailure = t.cloudInitFailure(ctx)
		}
	}
	if view != nil {
		view.Undelivered = t.undelivered(ctx)
	}
	return view, err
}

// followOnItsMachine waits for the run. If a rebuilt machine has answered it, it then runs CREATE there and waits for that.
func (t *tracked) followOnItsMachine(ctx context.Context, spec Spec, wanted softwareconfig.Content) error {
	if err := t.follow(ctx, false); err != nil || !t.answeredByAnother() {
		return err
	}
	if err := t.begin(ctx, spec, wanted); err != nil || !t.Pending() {
		return err
	}
	return t.follow(ctx, false)
}

// claim finds the deployment that a Create is to take over, or else starts a new one, with a fresh claim.
func (d *Deployer) claim(ctx context.Context, spec Spec) (*tracked, error) {
	rows, err := d.heat.ListDeployments(ctx, spec.ServerID)
	if err != nil {
		return nil, err
	}
	namesakes, err := d.named(ctx, spec.Name, rows)
	if err != nil {
		return nil, err
	}
	var t *tracked
	for _, other := range namesakes {
		if !d.mayTakeOver(other.record, spec) {
			return nil, &openstack.ExistsError{Kind: "deployment", Name: spec.Name, ID: other.row.ID, Owner: other.record.Owner}
		}
		t = other
	}
	if t == nil {
		t = &tracked{Deployer: d, row: heat.Deployment{ServerID: spec.ServerID}}
		if err := t.connect(ctx); err != nil {
			return nil, err
		}
	}
	t.previousClaim, t.record.Owner, t.record.Claim = t.record.Claim, d.owner, d.claims.New()
	return t, nil
}

func (d *Deployer) mayTakeOver(existing record, spec Spec) bool {
	if spec.Group != nil && existing.Group != nil && !d.claims.Issued(existing.Claim) && existing.Owner == d.owner &&
		(existing.Group.Unsaved || existing.Group.ID == spec.Group.ID) {
		return true
	}
	return d.claims.MayTakeOver(d.owner, existing.Owner, existing.Claim)
}

// begin brings Heat's record in line with the spec, and starts a run if one is due.
func (t *tracked) begin(ctx context.Context, spec Spec, wanted softwareconfig.Content) (err error) {
	next, wants := t.recordFor(spec, wanted), t.wanted(spec, wanted)
	t.sweepMailboxes(ctx, spec.Name)
	if t.Pending() {
		has := t.observed()
		if has.Undeliverable, err = t.isUndeliverable(ctx); err != nil {
			return err
		}
		if kind := Decide(has, wants).Kind; kind != Supersede && kind != Replace {
			return t.amend(ctx, &wanted, spec.InputValues, next)
		}
	}
	if err := t.endPreviousRun(ctx); err != nil {
		return err
	}
	has := t.observed()
	if Decide(has, wants).Kind == Replace {
		// Terraform plans this as a replacement. It gets here only if the create has taken the old deployment over,
		// as under create_before_destroy, so no DELETE runs and the deployment starts afresh.
		has = Observed{}
	} else if has.Rebuilt, err = t.findRebuild(ctx, spec, wants); err != nil {
		return err
	}
	step := Decide(has, wants)
	switch next.Before = t.history(); {
	case step.Kind == Nothing:
		return t.amend(ctx, &wanted, spec.InputValues, next)
	case step.Action == wire.ActionCreate:
		next.Before = history{Succeeded: next.Before.Succeeded}
	case has.Rebuilt:
		next.Before.InstallID = ""
	}
	if _, err := t.channel.Describe(ctx); errors.Is(err, channel.ErrGone) {
		return fmt.Errorf("server_id %q is neither a heat_node nor a server in one of the project's Heat stacks, so nothing would deliver the run. "+
			"For a server that Terraform made, server_id is the id of its heat_node, and the server's own id goes in instance_id", spec.ServerID)
	} else if err != nil {
		return err
	}
	if step.Kind == Skip {
		return t.skip(ctx, step.Action, wanted, spec.InputValues, next)
	}
	next.Sensitive = wanted.SensitiveOutputs
	return t.start(ctx, step.Action, wanted, spec, next)
}

// recordFor returns the record with a spec's arguments in it.
func (t *tracked) recordFor(spec Spec, wanted softwareconfig.Content) record {
	next := t.record
	next.Name, next.SourceID, next.InstanceID, next.Group = spec.Name, spec.ConfigID, spec.InstanceID, spec.Group
	next.Actions, next.Triggers, next.SecretsVersion = spec.Actions, wire.Encode(spec.Triggers), spec.SecretsVersion
	next.Digest, next.Guards, next.Sensitive = wanted.Digest(spec.Triggers, spec.SecretsVersion), wanted.Guards(), wanted.StillSensitive(t.record.Sensitive)
	next.Archived = t.archive != nil
	return next
}

// endPreviousRun waits for a pending run that has started, and cancels one that has not.
func (t *tracked) endPreviousRun(ctx context.Context) error {
	if err := t.collect(ctx); err != nil || !t.Pending() {
		return err
	}
	if undeliverable, err := t.isUndeliverable(ctx); err != nil {
		return err
	} else if undeliverable {
		return t.cancel(ctx, "Withdrawn, as it could not be delivered")
	}
	if _, reportsStart := t.channel.(channel.Reporter); reportsStart && t.record.Run != nil {
		progress, err := t.channel.Progress(ctx, *t.record.Run)
		if err != nil {
			return err
		}
		if progress == nil {
			return t.cancel(ctx, "Withdrawn for a newer run")
		}
	}
	if err := t.follow(ctx, false); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the previous run used up the time, so the new one was not started: %w", t.failure(ctx))
	}
	return nil
}
