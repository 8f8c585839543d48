package deployment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// goal is what an operation brings a deployment to.
type goal struct {
	spec    Spec
	content softwareconfig.Content
	// removed means that the deployment is being destroyed. The spec and the content are then those that are deployed.
	removed bool
	// reverted means that the latest run is to be rolled back, although it has succeeded.
	reverted bool
	// untrusted means that the content may not run, as only Heat has it.
	untrusted bool
	// deleteSecrets are those that are kept for a removal. lacksSecrets means that it would need some, and has none.
	deleteSecrets *wire.DeleteSecrets
	lacksSecrets  bool
	// record returns what is to be stored in place of the present record.
	record func(records.Record) records.Record
}

// operation is one Create, Update or Delete of a deployment.
type operation struct {
	goal
	keeper      records.Keeper
	latest      *latestRun
	secretFiles *secretFiles
	// early is the content, if that is being stored already.
	early *records.EarlyConfig
	// leftovers are the deployments whose files a run may take.
	leftovers []Leftover
	// beforeRun is called before new content is stored, and beforeWait before the wait for a run of it.
	beforeRun, beforeWait func()

	// status is the machine's last report, if that was read.
	status *channel.Status
	// afresh means that the deployment is being replaced in place, so that its past does not count.
	afresh bool
	// saved means that Heat has the goal's arguments.
	saved bool
	// tried is Observed.Tried. started and followed say whether the operation has done that to a run.
	tried, started, followed bool
	// drained is Observed.Drained.
	drained bool
	// broken is the failure that has made a rollback due.
	broken error
}

func (d *Deployer) newOperation(keeper records.Keeper, target goal, began time.Time) *operation {
	d.changing.Store(keeper.Stored().Row.ID, true)
	return &operation{goal: target, keeper: keeper, secretFiles: d.secretFiles, latest: d.latestRun(keeper, began), beforeRun: func() {}, beforeWait: func() {}}
}

// converge executes steps until none is left. Each step is done once or ends a run, so there are few.
// ctx does not have the spec's timeout, which a group's steps do not count towards, and which starts anew for a rollback.
func (o *operation) converge(ctx context.Context) error {
	for {
		step, has, err := o.decide(ctx)
		if err != nil {
			return err
		}
		err = o.execute(ctx, step, has)
		if err != nil || step.Kind == Nothing {
			return err
		}
	}
}

func (o *operation) decide(ctx context.Context) (Step, Observed, error) {
	ctx, cancel := o.limit(ctx)
	defer cancel()
	wants := o.wanted()
	has, err := o.observe(ctx, wants)
	return Decide(has, wants), has, err
}

func (o *operation) execute(unlimited context.Context, step Step, has Observed) error {
	ctx, cancel := o.limit(unlimited)
	defer cancel()
	switch step.Kind {
	case Follow:
		return o.follow(ctx)
	case Publish:
		return o.publish(ctx)
	case Supersede:
		return o.latest.supersede(ctx)
	case Cancel:
		return o.latest.abort(ctx)
	case Replace:
		return o.replace(ctx)
	case Run:
		return o.run(ctx, step.Action, has)
	case Skip:
		return o.skip(ctx, step.Action, has)
	case RollBack:
		return o.rollBack(unlimited)
	case Before:
		return o.stepBefore(unlimited, step.Action, has)
	case After:
		return o.stepAfter(unlimited)
	}
	return o.saveArguments(ctx) // Amend and Nothing
}

func (o *operation) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return o.spec.limit(ctx, o.latest.began)
}

// untimed does work that does not count towards the timeout.
func (o *operation) untimed(work func() error) error {
	start := time.Now()
	err := work()
	o.latest.began = o.latest.began.Add(time.Since(start))
	return err
}

func (o *operation) wanted() Wanted {
	var wants Wanted
	switch {
	case o.removed:
		wants = removal(o.content, o.spec.Actions)
	case o.reverted:
		wants = Wanted{Reverted: true, Wait: true}
	default:
		wants = wanted(o.keeper.Stored(), o.spec, o.content)
		wants.RollBack = o.spec.RollBack
	}
	wants.Steps = o.spec.Steps.exist()
	return wants
}

// saveArguments stores the arguments of a goal that needs no new run.
func (o *operation) saveArguments(ctx context.Context) error {
	if o.saved || o.removed {
		return nil
	}
	return o.secretFiles.amend(ctx, o.keeper, o.spec, func() error {
		ctx, cancel := openstack.Overtime(ctx)
		defer cancel()
		err := o.keeper.Amend(ctx, o.change())
		o.saved = err == nil
		return err
	})
}

func (o *operation) change() records.Change {
	record := o.record(o.keeper.Stored().Record)
	return records.Change{Record: record, Values: o.spec.InputValues, Content: o.content, FilesOwner: record.FilesOwner, Early: o.early}
}

// changeFor returns the change that goes with a new action. CREATE starts a new history, and a rebuilt machine has a new disk.
func (o *operation) changeFor(action string, has Observed) records.Change {
	history := o.keeper.Stored().History()
	if action == wire.ActionCreate {
		history = records.History{Succeeded: history.Succeeded}
	} else if has.Rebuilt {
		history.InstallID = ""
	}
	change := o.change()
	change.Record.Before = history
	change.ForgetsLastGood = action != wire.ActionUpdate || has.Rebuilt
	return change
}

func (o *operation) follow(ctx context.Context) error {
	if err := o.saveArguments(ctx); err != nil {
		return err
	}
	o.beforeWait()
	o.tried = true
	o.followed = true
	o.drained = o.drained || o.keeper.Stored().Record.OwesAfter // the run would not have been started otherwise
	if o.removed {
		return o.latest.followDelete(ctx)
	}
	o.latest.ended = o.tellOfSuccess
	return o.latest.follow(ctx, run.Watch{})
}

// tellOfSuccess lets a group go on with other servers while the outcome is recorded, if nothing else can follow it here.
func (o *operation) tellOfSuccess(outcome run.Outcome) {
	stored := o.keeper.Stored()
	stored.FullResult = outcome.Result
	isLast := !o.spec.Steps.exist() && !stored.Record.RolledBack && !answeredByAnother(stored)
	if outcome.Ending == run.Succeeded && isLast && o.spec.Succeeded != nil {
		o.spec.Succeeded()
	}
}

func (o *operation) publish(ctx context.Context) error {
	if err := o.saveArguments(ctx); err != nil {
		return err
	}
	o.tried = true
	return o.unlessWaitMends(o.latest.run().KeepVisible(ctx))
}

// unlessWaitMends drops a passing fault in publishing a run that is waited for, since the wait publishes it again.
func (o *operation) unlessWaitMends(err error) error {
	if o.spec.Wait && openstack.IsTransient(err) {
		return nil
	}
	return err
}

// replace is reached only if a create has taken the old deployment over, as under create_before_destroy. Terraform's
// delete of the old one then does nothing, so no DELETE runs.
func (o *operation) replace(ctx context.Context) error {
	o.afresh = true
	return o.latest.supersede(ctx)
}

func (o *operation) skip(ctx context.Context, action string, has Observed) error {
	if err := o.checkServer(ctx); err != nil {
		return err
	}
	change := o.changeFor(action, has)
	sealed, err := o.sealWithSkip(ctx, change)
	if err != nil {
		return err
	}
	if sealed != nil {
		change.DeleteSecrets, change.Record.KeyFingerprint = sealed, sealed.KeyFingerprint
	}
	o.beforeRun()
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	configBefore := o.keeper.Stored().Row.ConfigID
	if !o.spec.RollBack { // its files would otherwise stay for as long as no UPDATE runs, which may be for ever
		change.ForgetsLastGood = true
	}
	err = o.keeper.Skip(ctx, action, change)
	o.noteWritten(o.keeper.Stored().Row.ConfigID != configBefore)
	return err
}

// noteWritten takes whether Heat has a new action, which it may even if the archive's write has then failed.
func (o *operation) noteWritten(inHeat bool) {
	if inHeat {
		o.saved = true
		o.tried = true
		o.afresh = false
	}
}

// checkServer refuses a server that does not exist, or whose agent could not run the content.
func (o *operation) checkServer(ctx context.Context) error {
	_, err := o.keeper.Channel().Describe(ctx)
	if errors.Is(err, channel.ErrGone) && !o.removed {
		return fmt.Errorf("server_id %q is neither a heat_node nor a server in one of the project's Heat stacks, so nothing would deliver the run. "+
			"For a server that Terraform made, server_id is the id of its heat_node, and the server's own id goes in instance_id", o.spec.ServerID)
	}
	if err != nil {
		return err
	}
	if o.untrusted {
		return errUntrusted
	}
	server := o.latest.server()
	server.InstanceID = o.spec.InstanceID
	return server.Require(ctx, wire.Needs(o.content.Config))
}
