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

// Delete cancels a run in flight, runs DELETE if that is listed and some run has succeeded, and removes the
// deployment. If DELETE fails, the deployment stays and the error is a *RunError, unless despiteFailure is set.
// ctx's deadline is the run's timeout. It returns ErrGone if there is no deployment, and openstack.ErrClaimed if that is no longer the caller's.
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
	defer t.cleaning.Wait()
	defer t.stay(ctx, true)()
	t.sweepMailboxes(ctx, t.record.Name)
	err = t.undo(ctx)
	_, runFailed := errors.AsType[*RunError](err)
	switch {
	case errors.Is(err, channel.ErrGone):
		warning = fmt.Sprintf("DELETE of deployment %q did not run, because its server (%s) is gone.", t.record.Name, t.row.ServerID)
	case errors.Is(err, run.ErrMachineGone):
		warning = fmt.Sprintf("DELETE of deployment %q was withdrawn. %s", t.record.Name, t.row.StatusReason)
	case runFailed && despiteFailure:
		warning = err.Error()
	case err != nil:
		return "", err
	}
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	return warning, t.remove(ctx)
}

// remove deletes the mailbox, the spare config and the files first, as nothing could find them once Heat's row is gone. Derived
// configs come after the row, as Heat refuses to delete one that is in use.
func (t *tracked) remove(ctx context.Context) error {
	if box := t.record.Run; box != nil {
		if err := t.channel.Clear(ctx, *box, t.result() != nil); err != nil {
			return err
		}
		t.record.Run = nil
	}
	if err := t.releaseSpare(ctx); err != nil {
		return err
	}
	if err := t.releaseAll(ctx); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := openstack.FullGrace(ctx) // nothing would find what is left once the row is gone
	defer cancel()
	if err := t.heat.DeleteDeployment(ctx, t.row.ID); err != nil {
		return err
	}
	err := t.leftovers("")(ctx)
	if t.archive != nil {
		err = errors.Join(err, t.archive.RemoveEntry(ctx, t.row))
	}
	return err
}

// undo runs DELETE if it is due. One that an earlier destroy started is waited for, not repeated.
func (t *tracked) undo(ctx context.Context) error {
	if started, err := t.ensureDelete(ctx); err != nil || !started {
		return err
	}
	if t.Pending() {
		if err := t.follow(ctx, true); err != nil {
			return err
		}
	}
	if t.row.Status != heat.DeploymentFailed {
		return nil
	}
	if t.result() == nil { // the server may have gone during the wait
		graceful, cancel := openstack.Grace(ctx)
		defer cancel()
		t.reconnect()
		if _, err := t.channel.Describe(graceful); errors.Is(err, channel.ErrGone) {
			return err
		}
	}
	return t.failure(ctx)
}

// ensureDelete reports whether there is a DELETE whose outcome counts.
func (t *tracked) ensureDelete(ctx context.Context) (started bool, err error) {
	resumed := t.Pending() && t.row.Action == wire.ActionDelete
	if err := t.collect(ctx); err != nil || resumed && !t.Pending() {
		return true, err
	}
	if resumed {
		if _, err := t.channel.Describe(ctx); err != nil {
			return false, err
		}
		has := t.observed()
		if has.Undeliverable, err = t.isUndeliverable(ctx); err != nil || Decide(has, Wanted{Removed: true}).Kind == Follow {
			return true, err
		}
	}
	if t.Pending() {
		if err := t.cancel(ctx, "Cancelled, as the deployment is being destroyed"); err != nil {
			return false, err
		}
	}
	started, err = t.startDelete(ctx)
	if err != nil && !t.Pending() && !openstack.IsTransient(err) && !errors.Is(err, channel.ErrGone) && ctx.Err() == nil {
		err = &RunError{fmt.Sprintf("DELETE of deployment %q could not be started on %s: %v", t.record.Name, t.server().Name(ctx), err)}
	}
	return started, err
}

func (t *tracked) startDelete(ctx context.Context) (started bool, err error) {
	archived, err := t.archived(ctx)
	if err != nil {
		return false, err
	}
	trusted := t.archive == nil || archived.Config != nil
	if archived.Config == nil {
		derived, err := t.configs.Get(ctx, t.row.ConfigID)
		if err != nil {
			return false, err
		}
		archived.Config, archived.Actions = &derived, t.record.Actions
	}
	deployed := softwareconfig.Restore(*archived.Config)
	if Decide(t.observed(), removal(deployed, archived.Actions)).Kind != Run {
		return false, nil
	}
	if _, err := t.channel.Describe(ctx); err != nil {
		return false, err
	}
	if !trusted {
		return false, errors.New("its node's container has no copy of what was deployed, and Heat's is not trusted to run; " +
			"an apply with changed triggers makes that copy, and so does putting a server back in its group")
	}
	if err := t.releaseSpare(ctx); err != nil {
		return false, err
	}
	next := t.record
	next.Before, next.Actions, next.SpareID = t.history(), archived.Actions, ""
	return true, t.start(ctx, wire.ActionDelete, deployed, Spec{Arguments: t.view().Arguments, Wait: true}, next)
}
