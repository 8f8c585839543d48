package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// observed returns what Heat's record shows, without asking the channel.
func (t *tracked) observed() Observed {
	history := t.history()
	return Observed{
		Status: t.row.Status, Deleting: t.row.Action == wire.ActionDelete,
		Created: history.Created, Succeeded: history.Succeeded, Rebuilt: t.answeredByAnother(),
	}
}

// wanted compares a spec, whose config with its values is content, with the deployment.
func (t *tracked) wanted(spec Spec, content softwareconfig.Content) Wanted {
	return Wanted{
		Changed: !content.HasDigest(t.record.Digest, spec.Triggers, spec.SecretsVersion), Moved: t.isMovedBy(spec),
		Readdressed: t.record.hasArguments() && !strings.EqualFold(t.record.InstanceID, spec.InstanceID),
		Actions:     listed(content, spec.Actions), Wait: spec.Wait,
	}
}

func removal(deployed softwareconfig.Content, actions []string) Wanted {
	return Wanted{Removed: true, Actions: listed(deployed, actions)}
}

func listed(content softwareconfig.Content, actions []string) []string {
	return slices.DeleteFunc([]string{wire.ActionCreate, wire.ActionUpdate, wire.ActionDelete}, func(action string) bool { return !content.Lists(actions, action) })
}

// decide is Decide for a refresh or a preview. It makes a request only where Heat's record shows nothing to do.
func (t *tracked) decide(ctx context.Context, wants Wanted, instanceID string, askMachine bool) (Step, error) {
	has := t.observed()
	machine, reports := t.channel.(channel.Reporter)
	switch kind := Decide(has, wants).Kind; {
	case kind != Nothing && kind != Follow:
	case t.Pending():
		listed, err := t.run().Listed(ctx)
		if err != nil {
			return Step{}, err
		}
		has.Unlisted = !listed
	case askMachine && reports && (t.history().InstallID != "" || t.watchedRun() != ""):
		// Each node's status is in its own container, so that destroying the node revokes its URL. So this costs a request for each.
		status, err := machine.RecentStatus(ctx)
		if err != nil {
			return Step{}, err
		}
		t.drift = t.driftIn(status)
		has.Rebuilt, has.Drifted = t.rebuilt(status, instanceID), t.drift != ""
	}
	return Decide(has, wants), nil
}

// isMovedBy reports whether the spec has another server or instance, or another value for a replace_on_change input.
func (t *tracked) isMovedBy(spec Spec) bool {
	if !strings.EqualFold(t.row.ServerID, spec.ServerID) {
		return true
	}
	if !t.record.hasArguments() {
		return false // another tool made it, and recorded no instance_id or input values to compare with
	}
	if t.record.InstanceID != "" && spec.InstanceID != "" && !strings.EqualFold(t.record.InstanceID, spec.InstanceID) {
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

// findRebuild reports whether the machine that had CREATE is known to have been made anew.
//
// A rebuilt machine that is still booting has not reported yet. Usually that is no loss, since it declines the UPDATE
// that it is sent. But UPDATE may not be listed, or the agent may be too old to decline. Then, if the triggers have
// changed, which is how a configuration tells of a rebuild, the machine is asked for a new status and waited for.
func (t *tracked) findRebuild(ctx context.Context, spec Spec, wants Wanted) (bool, error) {
	machine, reports := t.channel.(channel.Reporter)
	if t.answeredByAnother() || !reports || t.history().InstallID == "" {
		return t.answeredByAnother(), nil
	}
	status, err := machine.StatusBeforeRun(ctx)
	if err != nil || t.rebuilt(status, spec.InstanceID) || !spec.Wait || !slices.Contains(wants.Actions, wire.ActionCreate) || jsonvalue.Equal(t.view().Triggers, spec.Triggers) {
		return t.rebuilt(status, spec.InstanceID), err
	}
	if old, err := t.predatesArchive(ctx); err != nil || !old && slices.Contains(wants.Actions, wire.ActionUpdate) {
		return false, err
	}
	server := t.server()
	status, err = machine.RequestStatus(ctx, func(status *channel.Status) bool { return status.InstallID != "" && server.Sent(status) })
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		return false, fmt.Errorf("timed out waiting for %s to say whether it was rebuilt. %s", server.Name(ctx), server.Silence(ctx, machine))
	}
	return t.rebuilt(status, spec.InstanceID), err
}

// rebuilt reports whether the machine that CREATE ran on has been made anew. While a server is being replaced two
// machines share its node, so a status counts only if it comes from the deployment's own instance.
// instanceID is the one that the configuration has now.
func (t *tracked) rebuilt(status *channel.Status, instanceID string) bool {
	installID := t.history().InstallID
	if status == nil || installID == "" {
		return false
	}
	if t.record.InstanceID == "" && !(run.Server{InstanceID: instanceID}).Sent(status) {
		return true // instance_id is being added, and names another machine than the one that has been there
	}
	return status.InstallID != "" && status.InstallID != installID && t.server().Sent(status)
}

// answeredByAnother reports whether the latest result came from another disk than the one that has had CREATE.
func (t *tracked) answeredByAnother() bool {
	installID, result := t.history().InstallID, t.result()
	return result != nil && installID != "" && result.InstallID != "" && result.InstallID != installID
}
