package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Delete cancels a run in flight, runs DELETE if that is listed and some run has succeeded, and removes the
// deployment. If DELETE fails, the deployment stays and the error is a *RunError, unless despiteFailure is set.
// It returns ErrGone if there is no deployment, and openstack.ErrClaimed if that is no longer the caller's.
func (d *Deployer) Delete(ctx context.Context, ref Ref, despiteFailure bool) (warning string, err error) {
	began := time.Now()
	t, err := d.load(ctx, ref)
	if err != nil {
		return "", err
	}
	// A resource that has only changed its address is created beside this delete, and must not take over what is leaving.
	unlock, err := d.lockName(ctx, t.row.ServerID, t.record.Name)
	if err != nil {
		return "", err
	}
	defer unlock()
	if t, err = d.loadOwn(ctx, ref); err != nil {
		return "", err
	}
	t.began = began
	defer t.tidying.Wait()
	d.sweepRuns(ctx, t, t.record.Name)
	err = d.undo(ctx, t)
	_, runFailed := errors.AsType[*RunError](err)
	switch {
	case errors.Is(err, node.ErrGone):
		warning = fmt.Sprintf("DELETE of deployment %q did not run, because its server (%s) is gone.", t.record.Name, t.row.ServerID)
	case errors.Is(err, errNotPickedUp):
		warning = fmt.Sprintf("DELETE of deployment %q was withdrawn. %s", t.record.Name, t.row.StatusReason)
	case runFailed && despiteFailure:
		warning = err.Error()
	case err != nil:
		return "", err
	}
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	return warning, d.remove(ctx, t)
}

// remove deletes the row after what only the row leads to, and before what cannot go while the row exists.
func (d *Deployer) remove(ctx context.Context, t *tracked) error {
	if box := t.record.Run; box != nil {
		if err := t.channel.Clear(ctx, *box, t.result() != nil); err != nil {
			return err
		}
		t.record.Run = nil
	}
	if err := d.releaseSpare(ctx, t); err != nil {
		return err
	}
	if err := d.heat.DeleteDeployment(ctx, t.row.ID); err != nil {
		return err
	}
	err := d.leftovers(t, "")(ctx)
	if t.archive != nil {
		err = errors.Join(err, t.archive.RemoveDeployment(ctx, t.row))
	}
	return err
}

// undo runs DELETE if it is due. One that an earlier destroy started is waited for, not repeated.
func (d *Deployer) undo(ctx context.Context, t *tracked) error {
	if started, err := d.ensureDelete(ctx, t); err != nil || !started {
		return err
	}
	if t.pending() {
		var machine *presence
		if !t.record.InStack { // a stock agent reports no start, so its silence says nothing
			machine = &presence{pollInterval: t.channel.PollInterval(), lastSign: time.Now()}
		}
		if err := d.await(ctx, t, machine); err != nil {
			return err
		}
	}
	if t.row.Status != heat.DeploymentFailed {
		return nil
	}
	if t.result() == nil { // the server may have gone during the wait
		graceful, cancel := openstack.Grace(ctx)
		defer cancel()
		d.connect(t)
		if _, err := t.channel.Describe(graceful); errors.Is(err, node.ErrGone) {
			return err
		}
	}
	return d.failure(ctx, t)
}

// ensureDelete reports whether there is a DELETE whose outcome counts.
func (d *Deployer) ensureDelete(ctx context.Context, t *tracked) (started bool, err error) {
	resumed := t.pending() && t.row.Action == wire.ActionDelete
	if err := d.collect(ctx, t); err != nil || resumed && !t.pending() {
		return true, err
	}
	if resumed {
		if _, err := t.channel.Describe(ctx); err != nil {
			return false, err
		}
		if deliverable, err := t.isDeliverable(ctx); err != nil || deliverable {
			return true, err
		}
	}
	if t.pending() {
		if err := d.withdraw(ctx, t, because("Cancelled, as the deployment is being destroyed")); err != nil {
			return false, err
		}
	}
	started, err = d.startDelete(ctx, t)
	if err != nil && !t.pending() && !openstack.IsTransient(err) && !errors.Is(err, node.ErrGone) && ctx.Err() == nil {
		err = &RunError{fmt.Sprintf("DELETE of deployment %q could not be started on %s: %v", t.record.Name, t.server(ctx), err)}
	}
	return started, err
}

func (d *Deployer) startDelete(ctx context.Context, t *tracked) (started bool, err error) {
	next := t.record
	if next.Before = t.history(); !next.Before.Succeeded {
		return false, nil
	}
	archived, err := t.archived(ctx)
	if err != nil {
		return false, err
	}
	trusted := t.archive == nil || archived.Config != nil
	if archived.Config == nil {
		derived, err := d.config(ctx, t.row.ConfigID)
		if err != nil {
			return false, err
		}
		archived.Config, archived.Actions = &derived, t.record.Actions
	}
	deployed := restore(*archived.Config)
	if next.Actions = archived.Actions; !deployed.lists(next.Actions, wire.ActionDelete) {
		return false, nil
	}
	if _, err := t.channel.Describe(ctx); err != nil {
		return false, err
	}
	if !trusted {
		return false, errors.New("its node's container has no copy of what was deployed, and Heat's is not trusted to run; " +
			"an apply with changed triggers makes that copy")
	}
	if err := d.releaseSpare(ctx, t); err != nil {
		return false, err
	}
	next.SpareID = ""
	return true, d.start(ctx, t, wire.ActionDelete, deployed, Spec{Arguments: t.view().Arguments, Wait: true}, next)
}
