package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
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
		err = d.begin(ctx, t, spec, wanted)
	}
	unlock()
	return d.finish(ctx, t, spec, wanted, err)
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
	return d.finish(ctx, t, spec, wanted, d.begin(ctx, t, spec, wanted))
}

// Amend stores the arguments that never start a run: the name, the actions and the group.
func (d *Deployer) Amend(ctx context.Context, ref Ref, arguments Arguments) error {
	t, err := d.loadOwn(ctx, ref)
	if err != nil {
		return err
	}
	amended := t.record
	amended.Name, amended.Actions, amended.Group = arguments.Name, arguments.Actions, arguments.Group
	if err := d.amend(ctx, t, nil, t.inputValues(), amended); err != nil {
		return err
	}
	d.keepSpare(ctx, t)
	return nil
}

func (d *Deployer) finish(ctx context.Context, t *tracked, spec Spec, wanted content, err error) (*Deployment, error) {
	if t == nil || !t.current && err != nil {
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
			err = fmt.Errorf("the time in the timeouts block ran out before the run could be stored: %w", err)
		}
		return nil, err
	}
	if err == nil {
		d.keepSpare(ctx, t)
	}
	awaited := err == nil && t.pending() && spec.Wait
	if awaited {
		err = d.awaitOnItsMachine(ctx, t, spec, wanted)
	} else if err == nil && t.pending() {
		err = d.keepListed(ctx, t)
	}
	if err == nil {
		err = t.loadWhole(ctx)
	}
	if err == nil && t.row.Status == heat.DeploymentFailed {
		err = d.failure(ctx, t)
	}
	if t.pending() && errors.Is(ctx.Err(), context.Canceled) {
		err = ErrStoppedWaiting
	}
	t.tidying.Wait()
	view := t.view()
	if errors.Is(err, ErrStoppedWaiting) && view != nil {
		view.Warning = t.obstacle
	} else if awaited && err == nil {
		view.Warning = d.unwrittenOutputs(ctx, t)
	}
	if view != nil {
		view.Undelivered = d.undelivered(ctx, t)
	}
	return view, err
}

// awaitOnItsMachine follows an UPDATE that has met a rebuilt machine with the CREATE that it needs.
func (d *Deployer) awaitOnItsMachine(ctx context.Context, t *tracked, spec Spec, wanted content) error {
	if err := d.await(ctx, t, nil); err != nil || !t.answeredByAnother() {
		return err
	}
	if err := d.begin(ctx, t, spec, wanted); err != nil || !t.pending() {
		return err
	}
	return d.await(ctx, t, nil)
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
		t = &tracked{row: heat.Deployment{ServerID: spec.ServerID}}
		d.connect(t)
		if _, err := t.channel.Describe(ctx); errors.Is(err, node.ErrGone) {
			t.record.InStack = true
			d.connect(t)
		} else if err != nil {
			return nil, err
		}
	} else if err := d.migrate(ctx, t); err != nil {
		return nil, err
	}
	t.record.Owner, t.record.Claim = d.owner, d.claims.New()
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
func (d *Deployer) begin(ctx context.Context, t *tracked, spec Spec, wanted content) error {
	next := t.record
	next.Name, next.SourceID, next.InstanceID, next.Group = spec.Name, spec.ConfigID, spec.InstanceID, spec.Group
	next.Actions, next.Triggers, next.SecretsVersion = spec.Actions, encode(spec.Triggers), spec.SecretsVersion
	next.Digest, next.Guards, next.Sensitive = wanted.digest(spec.Triggers, spec.SecretsVersion), wanted.guards(), wanted.stillSensitive(t.record.Sensitive)

	next.Archived = t.archive != nil
	d.sweepRuns(ctx, t, spec.Name)

	replaced := t.row.ID != "" && t.isReplacedBy(spec)
	unchanged := next.Digest == t.record.Digest && !replaced
	if t.pending() && unchanged && t.row.Action != wire.ActionDelete {
		if deliverable, err := t.isDeliverable(ctx); err != nil {
			return err
		} else if deliverable {
			return d.amend(ctx, t, &wanted, spec.InputValues, next)
		}
	}
	if err := d.conclude(ctx, t); err != nil {
		return err
	}
	next.Before = t.history()
	rebuilt, err := t.findRebuild(ctx, spec, wanted, replaced)
	if err != nil {
		return err
	}
	action, upToDate := wire.ActionUpdate, unchanged && t.row.Status != heat.DeploymentFailed
	switch {
	case rebuilt && !upToDate && !wanted.lists(spec.Actions, wire.ActionCreate): // UPDATE is all that a machine ever gets
		next.Before.InstallID = ""
	case replaced || rebuilt || !next.Before.Created:
		action, next.Before = wire.ActionCreate, history{Succeeded: next.Before.Succeeded}
	case upToDate:
		return d.amend(ctx, t, &wanted, spec.InputValues, next)
	}
	if _, err := t.channel.Describe(ctx); errors.Is(err, node.ErrGone) {
		return fmt.Errorf("server_id %q is neither a heat_node nor a server in one of the project's Heat stacks, so nothing would deliver the run. "+
			"For a server that Terraform made, server_id is the id of its heat_node, and the server's own id goes in instance_id", spec.ServerID)
	} else if err != nil {
		return err
	}
	if !wanted.lists(spec.Actions, action) {
		return d.skip(ctx, t, action, wanted, spec.InputValues, next)
	}
	next.Sensitive = wanted.SensitiveOutputs
	return d.start(ctx, t, action, wanted, spec, next)
}

// findRebuild reports whether the machine that had CREATE is known to have been made anew. One that is still booting
// has not said so yet, but it declines the UPDATE. Where it would get none, or its agent may be too old to decline,
// it is asked first if the triggers have changed, since they are how a configuration tells of a rebuild.
func (t *tracked) findRebuild(ctx context.Context, spec Spec, wanted content, replaced bool) (bool, error) {
	if replaced || t.history().InstallID == "" {
		return false, nil
	} else if t.answeredByAnother() {
		return true, nil
	}
	status, err := t.channel.Status(ctx)
	caller, canAsk := t.channel.(node.Caller)
	if err != nil || t.rebuilt(status) || !canAsk || !spec.Wait || !wanted.lists(spec.Actions, wire.ActionCreate) ||
		jsonvalue.Equal(t.view().Triggers, spec.Triggers) {
		return t.rebuilt(status), err
	}
	if old, err := t.archive.HadNoArchive(ctx); err != nil || !old && wanted.lists(spec.Actions, wire.ActionUpdate) {
		return false, err
	}
	status, err = caller.RollCall(ctx, func(status *node.Status) bool { return status.InstallID != "" && t.isOwnMachine(status) })
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		return false, fmt.Errorf("timed out waiting for %s to say whether it was rebuilt. %s", t.server(ctx), t.silence(ctx))
	}
	return t.rebuilt(status), err
}

// isReplacedBy covers a Create that takes over the deployment it replaces. Terraform plans these as replacements.
func (t *tracked) isReplacedBy(spec Spec) bool {
	if t.record.SourceID == "" {
		return false // imported from another tool, which recorded neither
	}
	if !strings.EqualFold(t.record.InstanceID, spec.InstanceID) {
		return true
	}
	values := t.inputValues()
	for name, guard := range t.record.Guards {
		if guard.Differs(values[name], spec.InputValues[name]) {
			return true
		}
	}
	return false
}

// conclude ends the previous run: one that has started is waited for, and one that has not is withdrawn.
func (d *Deployer) conclude(ctx context.Context, t *tracked) error {
	if err := d.collect(ctx, t); err != nil || !t.pending() {
		return err
	}
	if deliverable, err := t.isDeliverable(ctx); err != nil {
		return err
	} else if !deliverable {
		return d.withdraw(ctx, t, because("Withdrawn, as it could not be delivered"))
	}
	if t.record.Run != nil && !t.record.InStack { // a stock agent does not say that it has started
		progress, err := t.channel.Progress(ctx, *t.record.Run)
		if err != nil {
			return err
		}
		if progress == nil {
			return d.withdraw(ctx, t, because("Withdrawn for a newer run"))
		}
	}
	if err := d.await(ctx, t, nil); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the previous run used up the time, so the new one was not started: %w", d.failure(ctx, t))
	}
	return nil
}
