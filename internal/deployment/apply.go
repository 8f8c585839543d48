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
	limited, cancel := spec.limit(ctx, began)
	defer cancel()
	_, wanted, err := d.prepare(limited, spec)
	if err != nil {
		return nil, err
	}
	unlock, err := d.lockName(limited, spec.ServerID, spec.Name)
	if err != nil {
		return nil, err
	}
	t, err := d.claim(limited, spec, wanted)
	if err != nil {
		unlock()
		return nil, explainTimeout(limited, err)
	}
	t.began = began
	deployment, err := t.apply(ctx, spec, wanted, unlock)
	// Only a take-over runs UPDATE here. If that has failed, it must not reach state: Terraform would taint it, and
	// the next apply would run DELETE on what had worked. A group saves nothing until its first rollout is complete.
	if deployment != nil && deployment.Action == wire.ActionUpdate && spec.Group == nil && err != nil && !errors.Is(err, run.ErrStoppedWaiting) {
		return nil, errors.Join(fmt.Errorf("%w\n\nIt existed already, and this create is not saved. The next apply tries again", err), t.giveBack(ctx))
	}
	return deployment, err
}

// Update runs what is due for a deployment: UPDATE if its digest has changed, its last run failed or it has drifted,
// CREATE on a machine that has not had it, and otherwise nothing. A run in flight is waited for.
func (d *Deployer) Update(ctx context.Context, ref Ref, spec Spec) (*Deployment, error) {
	began := time.Now()
	limited, cancel := spec.limit(ctx, began)
	defer cancel()
	_, wanted, err := d.prepare(limited, spec)
	if err != nil {
		return nil, err
	}
	t, err := d.loadOwn(limited, ref)
	if err != nil {
		return nil, err
	}
	t.began = began
	return t.apply(ctx, spec, wanted, func() {})
}

// apply uploads the files, starts what is due, calls begun, and finishes. ctx does not have the spec's timeout.
func (t *tracked) apply(ctx context.Context, spec Spec, wanted softwareconfig.Content, begun func()) (*Deployment, error) {
	err := t.holdFiles(ctx, spec, wanted)
	limited, cancel := spec.limit(ctx, t.began)
	defer cancel()
	leave := t.stay(limited, spec.Wait)
	if err == nil {
		err = t.begin(limited, spec, wanted)
	}
	if t.row.ID == "" { // the next create of this name gets the same holder
		t.releaseUnused(ctx)
		begun()
	} else {
		begun()
		defer t.releaseUnused(ctx)
	}
	view, err := t.finish(limited, spec, wanted, err)
	if leave(); view != nil {
		view.Undelivered = t.undelivered(limited)
	}
	return view, err
}

// stay lets the changes on a node that wait for their runs share the checks of its document.
func (t *tracked) stay(ctx context.Context, waits bool) (leave func()) {
	publisher, ok := t.channel.(channel.Publisher)
	if !ok || !waits {
		return func() {}
	}
	check := publisher.Stay()
	return func() {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		run.LogFailure(ctx, "check the node's document", check(ctx))
	}
}

func explainTimeout(ctx context.Context, err error) error {
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		return fmt.Errorf("the time in the timeouts block ran out before the run could be stored: %w", err)
	}
	return err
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
func (t *tracked) finish(ctx context.Context, spec Spec, wanted softwareconfig.Content, err error) (*Deployment, error) {
	if !t.saved && err != nil {
		return nil, explainTimeout(ctx, err)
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
		view.Drift, _ = t.describeDrift(ctx) // the next refresh has it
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
