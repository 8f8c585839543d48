package deployment

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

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
	// untrusted means that the content may not run, as only Heat has it.
	untrusted bool
	// record returns what is to be stored in place of the present record.
	record func(records.Record) records.Record
}

// operation is one Create, Update or Delete of a deployment.
type operation struct {
	goal
	keeper records.Keeper
	latest *latestRun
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
}

func (d *Deployer) newOperation(keeper records.Keeper, target goal, began time.Time) *operation {
	d.changing.Store(keeper.Stored().Row.ID, true)
	return &operation{goal: target, keeper: keeper, latest: d.latestRun(keeper, began), beforeRun: func() {}, beforeWait: func() {}}
}

// converge executes steps until none is left. Each step ends the pending run or counts as this operation's try, so there are few.
func (o *operation) converge(ctx context.Context) error {
	if !o.keeper.Stored().Pending() { // Heat may have ended the run by its own rules
		if err := o.latest.collect(ctx); err != nil {
			return err
		}
	}
	for {
		wants := o.wanted()
		has, err := o.observe(ctx, wants)
		if err != nil {
			return err
		}
		step := Decide(has, wants)
		switch step.Kind {
		case Nothing:
			return o.saveArguments(ctx)
		case Amend:
			err = o.saveArguments(ctx)
		case Follow:
			err = o.follow(ctx)
		case Publish:
			err = o.publish(ctx)
		case Supersede:
			err = o.latest.supersede(ctx)
		case Cancel:
			err = o.latest.abort(ctx)
		case Replace:
			err = o.replace(ctx)
		case Run:
			err = o.run(ctx, step.Action, has)
		case Skip:
			err = o.skip(ctx, step.Action, has)
		}
		if err != nil {
			return err
		}
	}
}

func (o *operation) wanted() Wanted {
	if o.removed {
		return removal(o.content, o.spec.Actions)
	}
	return wanted(o.keeper.Stored(), o.spec, o.content)
}

// saveArguments stores the arguments of a goal that needs no new run.
func (o *operation) saveArguments(ctx context.Context) error {
	if o.saved || o.removed {
		return nil
	}
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	if err := o.keeper.Amend(ctx, o.change()); err != nil {
		return err
	}
	o.saved = true
	return nil
}

func (o *operation) change() records.Change {
	record := o.record(o.keeper.Stored().Record)
	return records.Change{Record: record, Values: o.spec.InputValues, Content: o.content, Early: o.early}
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
	return change
}

func (o *operation) follow(ctx context.Context) error {
	if err := o.saveArguments(ctx); err != nil {
		return err
	}
	o.beforeWait()
	o.tried = true
	o.followed = true
	if o.removed {
		return o.latest.followDelete(ctx)
	}
	return o.latest.follow(ctx, run.Watch{})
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

func (o *operation) run(ctx context.Context, action string, has Observed) error {
	if err := o.checkServer(ctx); err != nil {
		return err
	}
	o.beforeRun()
	change := o.changeFor(action, has)
	if !o.removed {
		change.Record.Sensitive = o.content.SensitiveOutputs
	}
	request := run.Request{
		Name: o.spec.Name, Action: action, Content: o.content, FilesOwner: change.Record.FilesOwner,
		Secrets: o.spec.Secrets, PinnedKey: o.spec.PinnedKey,
	}
	if action == wire.ActionUpdate {
		request.InstallID = change.Record.Before.InstallID
	}
	request.Delivery.SecretsVersion = o.spec.SecretsVersion
	for _, leftover := range o.leftovers {
		request.Delivery.Leftovers = append(request.Delivery.Leftovers, leftover.ID)
	}

	next := o.latest.run()
	next.InstanceID = o.spec.InstanceID
	stored := false
	err := next.Start(ctx, request, func(ctx context.Context, config wire.Config) error {
		change.Record.Run = next.Mailbox
		change.Record.RunID = next.ID
		change.Record.LastRunID = ""
		change.Record.KeyFingerprint = next.KeyFingerprint
		err := o.keeper.StartRun(ctx, action, config, change)
		o.noteWritten(o.keeper.Stored().Record.Run == next.Mailbox)
		stored = err == nil
		return err
	})
	if !stored {
		return err
	}
	o.started = true
	tflog.Info(ctx, "Deployment run stored", o.latest.logFields())
	return o.unlessWaitMends(err)
}

func (o *operation) skip(ctx context.Context, action string, has Observed) error {
	if err := o.checkServer(ctx); err != nil {
		return err
	}
	o.beforeRun()
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	configBefore := o.keeper.Stored().Row.ConfigID
	err := o.keeper.Skip(ctx, action, o.changeFor(action, has))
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
