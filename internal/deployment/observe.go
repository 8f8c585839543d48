package deployment

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// observed returns what Heat's row shows.
func observed(stored records.Stored) Observed {
	history := stored.History()
	return Observed{
		Status: stored.Row.Status, Deleting: stored.Row.Action == wire.ActionDelete,
		Created: history.Created, Succeeded: history.Succeeded, Rebuilt: answeredByAnother(stored), Unfinished: stored.Record.Unfinished,
		RolledBack: stored.Record.RolledBack, OwesAfter: stored.Record.OwesAfter && !stored.Record.StillBroken,
	}
}

// withStatus adds what the machine has reported. instanceID is the one that the configuration has now.
func (o Observed) withStatus(stored records.Stored, status *channel.Status, instanceID string) Observed {
	drift := driftIn(stored, status)
	o.Drifted = drift.Text != "" && !drift.NoRepair
	o.Rebuilt = o.Rebuilt || rebuilt(stored, status, instanceID)
	return o
}

// wanted compares a spec, whose config with its values is content, with a deployment.
func wanted(stored records.Stored, spec Spec, content softwareconfig.Content) Wanted {
	has := Current{Arguments: argumentsOf(stored), Guards: stored.Record.Guards, Digest: stored.Record.Digest}
	diff := Diff(has, Desired{Arguments: spec.Arguments, Content: &content})
	return diff.Wanted(content.Actions(spec.Actions), spec.Wait)
}

func removal(deployed softwareconfig.Content, actions []string) Wanted {
	return Wanted{Removed: true, Actions: deployed.Actions(actions)}
}

// observe adds to Heat's row what only the channel knows.
func (o *operation) observe(ctx context.Context, wants Wanted) (Observed, error) {
	if o.afresh {
		return Observed{Drained: o.drained}, nil
	}
	if !o.tried && !o.latest.Pending() { // Heat may have ended the run by its own rules
		if err := o.latest.collect(ctx); err != nil {
			return Observed{}, err
		}
	}
	stored := o.keeper.Stored()
	has := observed(stored)
	has.Tried = o.tried
	has.Drained = o.drained
	switch {
	case o.tried: // the run's own result is newer than anything that could be asked
		return has, nil
	case stored.Pending():
		return o.observeDelivery(ctx, has)
	case wants.Removed || wants.Moved || wants.Reverted || !needsStatus(stored, has):
		return has, nil
	}
	return o.observeMachine(ctx, has, wants)
}

func (o *operation) observeDelivery(ctx context.Context, has Observed) (Observed, error) {
	deliverable, err := o.keeper.Deliverable(ctx)
	if err != nil || !deliverable {
		has.Undeliverable = true
		return has, err
	}
	visible, err := o.latest.run().Visible(ctx)
	has.Unpublished = !visible
	return has, err
}

// needsStatus reports whether the machine's status could add anything to what is known.
func needsStatus(stored records.Stored, has Observed) bool {
	return !has.Rebuilt && (stored.History().InstallID != "" || stored.WatchedRun() != "")
}

// observeMachine looks for drift, and for a machine that was made anew.
//
// A rebuilt machine that is still booting has not reported yet. Usually that is no loss, since it declines the UPDATE
// that it is sent. But UPDATE may not be among the actions. Then, if the triggers have changed, which is how a
// configuration tells of a rebuild, the machine is asked for a new status and waited for.
func (o *operation) observeMachine(ctx context.Context, has Observed, wants Wanted) (Observed, error) {
	stored := o.keeper.Stored()
	status, err := o.keeper.Channel().Status(ctx)
	if err != nil {
		return has, err
	}
	knowsDisk := o.keeper.Channel().Abilities().Reports && stored.History().InstallID != ""
	onlyCreate := wants.runs(wire.ActionCreate) && !wants.runs(wire.ActionUpdate)
	triggered := !jsonvalue.Equal(argumentsOf(stored).Triggers, o.spec.Triggers)
	if knowsDisk && onlyCreate && triggered && wants.Wait && !rebuilt(stored, status, o.spec.InstanceID) {
		status, err = askWhetherRebuilt(ctx, o.latest.server())
	}
	o.status = status
	return has.withStatus(stored, status, o.spec.InstanceID), err
}

func askWhetherRebuilt(ctx context.Context, server run.Server) (*channel.Status, error) {
	status, err := server.AskStatus(ctx, func(status *channel.Status) bool { return status.InstallID != "" })
	if !errors.Is(err, context.DeadlineExceeded) {
		return status, err
	}
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	return nil, fmt.Errorf("timed out waiting for %s to say whether it was rebuilt. %s", server.Name(ctx), server.WhySilent(ctx))
}

// rebuilt reports whether the machine that CREATE ran on has been made anew. While a server is being replaced two
// machines share its node, so a status counts only if it comes from the deployment's own instance.
func rebuilt(stored records.Stored, status *channel.Status, instanceID string) bool {
	installID := stored.History().InstallID
	if status == nil || installID == "" {
		return false
	}
	if stored.Record.InstanceID == "" && !sentBy(status, instanceID) {
		return true // instance_id is being added, and names another machine than the one that has been there
	}
	return status.InstallID != "" && status.InstallID != installID && sentBy(status, stored.Record.InstanceID)
}

func sentBy(status *channel.Status, instanceID string) bool {
	return run.Server{InstanceID: instanceID}.Sent(status)
}

// answeredByAnother reports whether the latest result came from another disk than the one that has had CREATE.
func answeredByAnother(stored records.Stored) bool {
	installID := stored.History().InstallID
	result := stored.Result()
	return result != nil && installID != "" && result.InstallID != "" && result.InstallID != installID
}
