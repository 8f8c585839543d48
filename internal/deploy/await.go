package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	progressInterval = 2 * time.Second
	// reloadInterval is how often a waiter looks for changes that others made to its deployment.
	reloadInterval = 10 * time.Second
	// cancelTime is how long an agent has to stop a run and say so.
	cancelTime = 12 * time.Second
)

// errNotPickedUp ends a wait whose machine is gone. The run has been withdrawn.
var errNotPickedUp = errors.New("the run was not picked up")

// waiter follows one run.
type waiter struct {
	*Deployer
	t                  *tracked
	progress           *wire.Progress
	lastLook, lastLoad time.Time
	// machine is nil unless the wait ends early for a machine that is gone.
	machine *presence
}

// await returns nil once the run has ended and Heat has its outcome, good or bad. At ctx's deadline it cancels the
// run. With a machine to watch, it withdraws a run that has not started once that is gone.
func (d *Deployer) await(ctx context.Context, t *tracked, machine *presence) error {
	start := time.Now()
	w := &waiter{Deployer: d, t: t, lastLook: start, lastLoad: start, machine: machine}
	d.learnInputs(ctx, t)
	err := openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		err := w.poll(ctx)
		if err != nil && ctx.Err() == nil && machine != nil {
			machine.lastSign = time.Now() // the machine may not reach the store either
		}
		if err == nil && t.pending() && w.machineIsGone(false) {
			err = errNotPickedUp
		}
		return !t.pending(), err
	})
	timedOut := errors.Is(ctx.Err(), context.DeadlineExceeded)
	switch {
	case !t.pending():
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return ErrStoppedWaiting
	case !timedOut && !errors.Is(err, errNotPickedUp):
		return err
	}
	waited, gone := time.Since(t.began), w.machineIsGone(timedOut)
	if deadline, _ := ctx.Deadline(); timedOut {
		waited = deadline.Sub(t.began)
	}
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	explain := func(latest *wire.Progress) string {
		w.progress = cmp.Or(latest, w.progress)
		return t.timeoutReason(ctx, waited, w.progress, err)
	}
	if err := d.withdraw(ctx, t, explain); err != nil {
		return fmt.Errorf("%s\n\nThe run could not be cancelled, and may go on: %w", explain(nil), err)
	}
	if gone && w.progress == nil && t.result() == nil {
		return errNotPickedUp
	}
	return nil
}

func (w *waiter) machineIsGone(outOfTime bool) bool {
	return w.machine != nil && w.progress == nil && w.machine.isGone(time.Now(), outOfTime)
}

func (w *waiter) poll(ctx context.Context) error {
	t := w.t
	if err := w.collect(ctx, t); err != nil || !t.pending() {
		return err
	}
	if time.Since(w.lastLook) >= progressInterval {
		w.look(ctx)
	}
	if time.Since(w.lastLoad) >= reloadInterval {
		if err := w.reload(ctx, t); err != nil || !t.pending() {
			return err
		}
		w.lastLoad = time.Now()
		w.noteObstacle(ctx)
	}
	return w.keepListed(ctx, t)
}

// look reads and logs the run's progress. That is only information, so a failure to get it ends nothing.
func (w *waiter) look(ctx context.Context) {
	t := w.t
	if w.lastLook = time.Now(); t.record.Run == nil {
		return
	}
	progress, err := t.channel.Progress(ctx, *t.record.Run)
	if progress != nil && (w.progress == nil || progress.Tail != w.progress.Tail) {
		fields := t.logFields()
		fields["started_at"], fields["host"], fields["output"] = progress.StartedAt.Format(time.RFC3339), progress.Hostname, t.tail(progress.Tail)
		tflog.Info(ctx, "Deployment running", fields)
	}
	if progress != nil {
		w.progress, t.obstacle = progress, ""
	} else if w.machine != nil {
		status, statusErr := t.channel.Status(ctx)
		w.machine.observe(time.Now(), status, status != nil && t.isOwnMachine(status))
		if cmp.Or(err, statusErr) != nil && ctx.Err() == nil {
			w.machine.lastSign = time.Now() // it may have started
		}
	}
}

// noteObstacle logs why a run has not started. The wait goes on, since the status may be that of a machine
// that is being replaced.
func (w *waiter) noteObstacle(ctx context.Context) {
	t := w.t
	if w.progress != nil || t.record.InStack {
		return
	}
	status, err := t.channel.Status(ctx)
	if err != nil {
		return
	}
	if t.obstacle = t.obstacleIn(status); t.obstacle != "" {
		fields := t.logFields()
		fields["reason"] = t.obstacle
		tflog.Warn(ctx, "Deployment not started", fields)
	}
}

// reload reads the deployment again, in the middle of its run.
func (d *Deployer) reload(ctx context.Context, t *tracked) error {
	row, err := d.findRow(ctx, Ref{ID: t.row.ID, ServerID: t.row.ServerID})
	if errors.Is(err, ErrGone) {
		return fmt.Errorf("deployment %q was deleted while its run was pending: %w", t.record.Name, err)
	}
	if err != nil {
		return err
	}
	if stored, _ := recordOf(row); row.ConfigID != t.row.ConfigID || !t.foreign && stored != nil && stored.RunID != t.record.RunID {
		return fmt.Errorf("something else started another run of deployment %q; is it in two states?", t.record.Name)
	}
	if t.row = row; t.pending() {
		return nil
	}
	if err = d.collect(ctx, t); err == nil && !t.recorded() {
		unpublish(ctx, t) // it was ended by hand
	}
	return err
}

// keepListed publishes again if another pipeline's late write has dropped the run from the node's document.
func (d *Deployer) keepListed(ctx context.Context, t *tracked) error {
	listed, err := t.channel.Lists(ctx, t.runID())
	if err != nil || listed {
		return err
	}
	if err := d.reload(ctx, t); err != nil || !t.pending() {
		return err
	}
	if err = t.channel.Publish(ctx); errors.Is(err, node.ErrGone) {
		return d.end(ctx, t, nil, heat.DeploymentFailed, "The node was destroyed before the run had ended")
	}
	return err
}

// withdraw cancels a pending run, and records it as failed unless it has ended by itself meanwhile.
func (d *Deployer) withdraw(ctx context.Context, t *tracked, explain func(*wire.Progress) string) error {
	if t.record.Run == nil {
		return d.end(ctx, t, nil, heat.DeploymentFailed, explain(nil))
	}
	box := *t.record.Run
	if err := t.channel.Cancel(ctx, box); err != nil {
		return err
	}
	// A run that starts this very moment has no progress yet. The cancellation then stays, and stops it.
	progress, err := t.channel.Progress(ctx, box)
	if err != nil {
		return err
	}
	reason := explain(progress)
	var result *wire.Result
	patience, cancel := context.WithTimeout(ctx, cancelTime)
	defer cancel()
	_ = openstack.Wait(patience, func(ctx context.Context) (done bool, err error) {
		result, err = t.channel.Result(ctx, box)
		return result != nil || progress == nil, err
	})
	switch {
	case result != nil && result.Outcome != wire.Cancelled && result.Outcome != wire.TimedOut:
		return d.accept(ctx, t, *result)
	case progress != nil && result == nil:
		reason += "\n\nThe run was cancelled, but the agent has not confirmed that."
	case progress != nil:
		reason += "\n\nThe run was cancelled on the machine."
	default:
		result = nil
	}
	if result != nil {
		result = new(result.Fit())
	}
	if err := d.end(ctx, t, result, heat.DeploymentFailed, reason); err != nil || !t.record.InStack || result != nil {
		return err
	}
	return d.unlist(ctx, t)
}

// because explains a withdrawal in the same words, however far the run got.
func because(reason string) func(*wire.Progress) string {
	return func(*wire.Progress) string { return reason }
}

// unlist takes a run out of a stack server's metadata, where a stock agent would still find it.
func (d *Deployer) unlist(ctx context.Context, t *tracked) error {
	derived, err := d.config(ctx, t.row.ConfigID)
	if err != nil {
		return err
	}
	next, wasCurrent := t.record, t.current
	next.Run = nil
	err = d.swap(ctx, t, new(restore(derived).dormant(next.Name, t.row.ServerID)), t.inputValues(), next, heat.Deployment{})
	if t.current = wasCurrent; openstack.IsLimit(err) { // the run's URLs are revoked, and a destroy must not be held up
		logFailure(ctx, "take the run out of the server's metadata", err)
		return nil
	}
	return err
}
