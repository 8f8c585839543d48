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

// deletePickup is how long a DELETE waits for an idle node, whose machine is often gone already.
const deletePickup = 2 * time.Minute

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
	if t, err = d.load(ctx, ref); err != nil {
		return "", err
	}
	t.began = began
	defer t.tidying.Wait()
	if t.record.Claim != "" && t.record.Claim != ref.Claim {
		return "", openstack.ErrClaimed
	}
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
	if err := d.heat.DeleteDeployment(ctx, t.row.ID); err != nil {
		return warning, err
	}
	return warning, d.leftovers(t)(ctx)
}

// undo runs DELETE if it is due. One that an earlier destroy started is waited for, not repeated.
func (d *Deployer) undo(ctx context.Context, t *tracked) error {
	resumed := t.pending() && t.row.Action == wire.ActionDelete
	if resumed {
		if _, err := t.channel.Describe(ctx); err != nil {
			return err
		}
	} else {
		if err := d.collect(ctx, t); err != nil {
			return err
		}
		if t.pending() {
			if err := d.withdraw(ctx, t, because("Cancelled, as the deployment is being destroyed")); err != nil {
				return err
			}
		}
		if started, err := d.startDelete(ctx, t); err != nil || !started {
			return err
		}
	}
	if err := d.await(ctx, t, max(deletePickup, 2*t.channel.PollInterval())); err != nil {
		return err
	}
	if t.row.Status == heat.DeploymentFailed {
		return d.failure(ctx, t)
	}
	return nil
}

func (d *Deployer) startDelete(ctx context.Context, t *tracked) (started bool, err error) {
	next := t.record
	if next.Before = t.history(); !next.Before.Succeeded {
		return false, nil
	}
	derived, err := d.config(ctx, t.row.ConfigID)
	if err != nil {
		return false, err
	}
	deployed := restore(derived)
	if !deployed.lists(t.record.Actions, wire.ActionDelete) {
		return false, nil
	}
	if _, err := t.channel.Describe(ctx); err != nil {
		return false, err
	}
	return true, d.start(ctx, t, wire.ActionDelete, deployed, Spec{Arguments: t.view().Arguments, Wait: true}, next)
}
