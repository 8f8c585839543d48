package deployment

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A tracked deployment is the run.Record and the run.Observer of its latest run.

func (t *tracked) server() run.Server {
	return run.Server{Channel: t.channel, ServerID: t.row.ServerID, InstanceID: t.record.InstanceID}
}

// run returns the latest run.
func (t *tracked) run() *run.Run {
	return &run.Run{
		Server: t.server(), Record: t, InputValues: t.inputValues(), Sensitive: t.record.Sensitive,
		ID: t.runID(), Mailbox: t.record.Run, KeyFingerprint: t.record.KeyFingerprint,
	}
}

func (t *tracked) Pending() bool { return t.row.Status == heat.DeploymentInProgress }

func (t *tracked) Content(ctx context.Context) (softwareconfig.Content, error) {
	derived, err := t.configs.Get(ctx, t.row.ConfigID)
	return softwareconfig.Restore(derived), err
}

func (t *tracked) Reload(ctx context.Context) error {
	if t.record.Run == nil {
		if found, err := t.pickUp(ctx); found || err != nil {
			return err
		}
	}
	row, err := t.findRow(ctx, Ref{ID: t.row.ID, ServerID: t.row.ServerID}, time.Now())
	if errors.Is(err, ErrGone) {
		return fmt.Errorf("deployment %q was deleted while its run was pending: %w", t.record.Name, err)
	}
	if err != nil {
		return err
	}
	if stored, _ := recordOf(row); row.ConfigID != t.row.ConfigID || !t.foreign && stored != nil && stored.RunID != t.record.RunID {
		return fmt.Errorf("something else started another run of deployment %q; is it in two states?", t.record.Name)
	}
	if t.row = row; t.Pending() {
		return nil
	}
	if err = t.collect(ctx); err == nil && !t.recorded() {
		t.server().Unpublish(ctx) // it was ended by hand
	}
	return err
}

// End keeps the outcome even if it may not store it, so that a plan with read-only credentials sees it.
func (t *tracked) End(ctx context.Context, outcome run.Outcome) error {
	entry, err := t.archived(ctx)
	if err != nil && !openstack.HasStatus(err, http.StatusForbidden) {
		return err
	}
	sensitive := t.record.Sensitive
	if entry.Pending { // whoever can edit the record in Heat must not get to read more by that
		sensitive = slices.Concat(sensitive, wire.SensitiveOutputs(*entry.Config))
	}
	change := heat.Deployment{Status: heat.DeploymentFailed, StatusReason: heat.StorableReason(outcome.Reason), OutputValues: t.forHeat(outcome.Result, sensitive)}
	if outcome.Ending == run.Succeeded {
		change.Status = heat.DeploymentComplete
	}
	// Heat comes last, since a result that it has recorded is not looked for again.
	if err = t.archiveResult(ctx, outcome.Result); err == nil {
		if _, err = t.heat.UpdateDeployment(ctx, t.row.ID, change); err != nil {
			err = fmt.Errorf("recording the result in Heat: %w", err)
		}
	}
	if err == nil || openstack.HasStatus(err, http.StatusForbidden) {
		t.whole, t.ending = outcome.Result, outcome.Ending
		t.row.Status, t.row.StatusReason, t.row.OutputValues = change.Status, change.StatusReason, change.OutputValues
	}
	return err
}

func (t *tracked) Running(ctx context.Context, progress wire.Progress) {
	t.obstacle = ""
	tflog.Info(ctx, "Deployment running", t.logFields(),
		map[string]any{"started_at": progress.StartedAt.Format(time.RFC3339), "host": progress.Hostname})
}

func (t *tracked) Printed(ctx context.Context, lines []string) {
	tflog.Info(ctx, "Deployment running", t.logFields(), map[string]any{"output": strings.Join(lines, "\n")})
}

func (t *tracked) NotStarted(ctx context.Context, obstacle string) {
	if t.obstacle = obstacle; obstacle != "" {
		tflog.Warn(ctx, "Deployment not started", t.logFields(), map[string]any{"reason": obstacle})
	}
}

func (t *tracked) logFields() map[string]any {
	return map[string]any{"deployment": t.record.Name, "deployment_id": t.row.ID, "server_id": t.row.ServerID, "action": t.row.Action}
}

// collect records the latest run's result if it has arrived. It does so even after Heat has picked it up,
// since Heat keeps an earlier run's outputs and drops what it does not know.
func (t *tracked) collect(ctx context.Context) (err error) {
	if t.record.Run == nil && t.Pending() {
		_, err = t.pickUp(ctx)
	} else if !t.recorded() {
		err = t.run().Collect(ctx)
	}
	return err
}

// pickUp has Heat look for the result of a run that another tool started, since only Heat knows where that is.
// It reports whether the deployment still has that run.
func (t *tracked) pickUp(ctx context.Context) (found bool, err error) {
	row, err := t.heat.PickUpSignal(ctx, t.row.ID)
	if err != nil || row.ConfigID != t.row.ConfigID {
		return false, openstack.IgnoreNotFound(err)
	}
	if t.row = row; !t.Pending() {
		t.server().Unpublish(ctx)
	}
	return true, nil
}

// follow waits for the pending run; see run.Follow.
func (t *tracked) follow(ctx context.Context, whileMachineExists bool) error {
	if err := t.run().Follow(ctx, run.Watch{Observer: t, Since: t.began, WhileMachineExists: whileMachineExists}); err != nil {
		return err
	}
	return t.hideCancelledRun(ctx)
}

func (t *tracked) cancel(ctx context.Context, reason string) error {
	if err := t.run().Cancel(ctx, reason); err != nil {
		return err
	}
	return t.hideCancelledRun(ctx)
}

// hideCancelledRun gives the deployment an inactive config if its run was cancelled with no answer. Where Heat
// delivers, a stock agent would still find the run in the server's metadata.
func (t *tracked) hideCancelledRun(ctx context.Context) error {
	_, published := t.channel.(channel.Publisher)
	if published || t.record.Run == nil || t.result() != nil || t.ending != run.Cancelled && t.ending != run.TimedOut {
		return nil
	}
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	deployed, err := t.Content(ctx)
	next, wasSaved := t.record, t.saved
	if next.Run = nil; err == nil {
		err = t.write(ctx, new(deployed.Inactive(next.Name, t.row.ServerID)), t.inputValues(), next, heat.Deployment{})
	}
	if t.saved = wasSaved; err != nil && !openstack.IsLimit(err) { // the run's URLs are revoked, and a destroy must not be held up
		return fmt.Errorf("%s\n\nThe run could not be cancelled, and may go on: %w", t.row.StatusReason, err)
	}
	run.LogFailure(ctx, "take the run out of the server's metadata", err)
	return nil
}

// forHeat returns the output values that record a result, or the lack of one.
func (t *tracked) forHeat(result *wire.Result, sensitive []string) json.RawMessage {
	encoded, partial := noResult, false
	if result != nil {
		summary := *result
		if t.archive != nil {
			summary, partial = summarize(summary, sensitive)
		}
		encoded = wire.Encode(summary)
	}
	var values map[string]json.RawMessage
	_ = json.Unmarshal(encoded, &values) // a result is an object
	if partial {
		values[partialKey] = wire.Encode(true)
	}
	if t.record.Run != nil {
		values[recordedKey] = wire.Quote(t.record.Run.Token)
	}
	if removed := t.removedConfig.Load(); removed != nil {
		values[removedKey] = wire.Quote(*removed)
	}
	return wire.Encode(values)
}
