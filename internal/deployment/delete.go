package deployment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

var errUntrusted = errors.New("its node's container has no copy of what was deployed, and Heat's is not trusted to run; " +
	"an apply with changed triggers makes that copy, and so does putting a server back in its group")

// Removal says how to delete a deployment.
type Removal struct {
	// Actions are a group's, which decide whatever a member last got. Without them the deployment's own do.
	Actions []string
	// Secrets and SecretsFrom are the group's too. They serve a member that had no DELETE at its last turn, and so kept none.
	Secrets     map[string]any
	SecretsFrom map[string]SecretFile
	// PinnedKey is the key that state pins for those, if any.
	PinnedKey string
	// DespiteFailure removes a deployment whose DELETE fails.
	DespiteFailure bool
	// Steps has no After. A failure of its Before counts as one of DELETE.
	Steps Steps
	// Replacing says that a new deployment takes this one's place, and with it any debt of Steps.After.
	Replacing bool
	// Timeout, if set, limits all but the step. A deadline of the context limits that too.
	Timeout time.Duration
}

// Removed is what a Delete has to say, even beside an error.
type Removed struct {
	// Warning says why the deployment went without a successful DELETE.
	Warning string
	Notices []string
	// Reserved is set if the deployment stays to hold a debt. It has no past, so an Update of it runs CREATE.
	Reserved *Deployment
}

// Delete cancels a run in flight, runs DELETE if that is among the actions and some run has succeeded, and removes the
// deployment. If DELETE fails, the deployment stays and the error is a *RunError. The run's timeout is the Removal's, or else ctx's deadline.
// It returns ErrGone if there is no deployment, and openstack.ErrClaimed if that is no longer the caller's.
func (d *Deployer) Delete(ctx context.Context, ref Ref, how Removal) (Removed, error) {
	began := time.Now()
	limited, cancel := Spec{Timeout: how.Timeout}.limit(ctx, began)
	defer cancel()
	keeper, unlock, err := d.openToDelete(limited, ref)
	if err != nil {
		return Removed{}, err
	}
	defer unlock()
	defer keeper.Close()
	target, err := removalGoal(limited, keeper, how)
	if err != nil {
		return Removed{}, err
	}
	op := d.newOperation(keeper, target, began)
	err = d.runDelete(ctx, op)

	stored := keeper.Stored()
	removed := Removed{Notices: op.latest.notices}
	_, runFailed := errors.AsType[*RunError](err)
	switch {
	case errors.Is(err, channel.ErrGone):
		removed.Warning = fmt.Sprintf("DELETE of deployment %q did not run, because its server (%s) is gone.", stored.Record.Name, stored.Row.ServerID)
	case errors.Is(err, run.ErrMachineGone):
		removed.Warning = fmt.Sprintf("DELETE of deployment %q was withdrawn. %s", stored.Record.Name, stored.Row.StatusReason)
	case runFailed && how.DespiteFailure:
		removed.Warning = err.Error()
	case err != nil:
		return removed, err
	}

	ctx, cancel = op.limit(ctx)
	defer cancel()
	ctx, cancel = openstack.Overtime(ctx)
	defer cancel()
	if err := d.removeAllFiles(ctx, keeper); err != nil { // nothing could find them once the row is gone
		return removed, err
	}
	if !how.Replacing || !stored.Record.OwesAfter {
		return removed, keeper.Remove(ctx)
	}
	if err := keeper.Vacate(ctx); err != nil {
		return removed, err
	}
	removed.Reserved = view(keeper.Stored())
	removed.Reserved.keeper = keeper
	return removed, nil
}

// openToDelete also locks the deployment's name. A resource that has only changed its address is created beside this
// delete, and must not take over what is leaving.
func (d *Deployer) openToDelete(ctx context.Context, ref Ref) (keeper records.Keeper, unlock func(), err error) {
	keeper, _, err = d.openOwn(ctx, ref)
	if err != nil {
		return nil, nil, err
	}
	unlock, err = d.lockName(ctx, ref.ServerID, keeper.Stored().Record.Name)
	if err != nil {
		return nil, nil, err
	}
	_, changed := d.changing.Load(ref.ID)
	if changed { // that create may have come first
		keeper, _, err = d.openOwn(ctx, ref)
	}
	if err != nil {
		unlock()
		return nil, nil, err
	}
	return keeper, unlock, nil
}

// removalGoal returns the goal of running DELETE on what is deployed.
func removalGoal(ctx context.Context, keeper records.Keeper, how Removal) (goal, error) {
	deployed, err := keeper.Deployed(ctx)
	if err != nil {
		return goal{}, err
	}
	stored := keeper.Stored()
	spec := Spec{Arguments: argumentsOf(stored), Wait: true, Timeout: how.Timeout, Steps: how.Steps}
	spec.Actions = deployed.Actions
	if how.Actions != nil {
		spec.Actions = how.Actions
	}
	target := goal{spec: spec, content: deployed.Content, removed: true, untrusted: !deployed.Trusted, record: func(record records.Record) records.Record {
		record.Actions = spec.Actions
		record.RolledBack = false
		record.FilesOwner = cmp.Or(deployed.FilesOwner, ownFiles(stored))
		return record
	}}
	return target.withDeleteSecrets(stored, deployed, how), nil
}

// runDelete returns nil if DELETE has succeeded, or was not due.
func (d *Deployer) runDelete(ctx context.Context, op *operation) error {
	sweep := d.configSweep(ctx, op.spec.Name)
	op.beforeRun = sweep.begin
	d.sweepMailboxes(ctx, op)
	err := op.converge(ctx)
	stored := op.keeper.Stored()
	sweep.finish(stored)

	ctx, cancel := op.limit(ctx)
	defer cancel()
	passing := openstack.IsTransient(err) || ctx.Err() != nil
	if err != nil && !op.tried && !stored.Pending() && !passing && !errors.Is(err, channel.ErrGone) {
		return &RunError{fmt.Sprintf("DELETE of deployment %q could not be started on %s: %v", op.spec.Name, op.latest.server().Name(ctx), err)}
	}
	if err != nil || !op.tried || stored.Row.Status != heat.DeploymentFailed {
		return err
	}
	if stored.Result() == nil && d.serverIsGone(ctx, stored) {
		return channel.ErrGone
	}
	return op.latest.failure(ctx)
}

// serverIsGone asks a fresh channel, which remembers nothing of a server that may have gone during a wait.
func (d *Deployer) serverIsGone(ctx context.Context, stored records.Stored) bool {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	_, err := d.project.Channels.Open(stored.Row.ServerID, stored.Record.Route).Describe(ctx)
	return errors.Is(err, channel.ErrGone)
}
