package records

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const cleanUpTime = 20 * time.Second

// heatRow is Heat's part of a deployment, which both keepers have.
type heatRow struct {
	heat    heat.Software
	configs *softwareconfig.Configs
	channel channel.Channel
	stored  Stored
	// cleaning is the removal of what earlier runs left, which goes on beside a wait.
	cleaning sync.WaitGroup
}

func (h *heatRow) Stored() Stored             { return h.stored }
func (h *heatRow) Channel() channel.Channel   { return h.channel }
func (h *heatRow) SetRow(row heat.Deployment) { h.stored.Row = row }
func (h *heatRow) Close()                     { h.cleaning.Wait() }

// content returns what the row's config holds.
func (h *heatRow) content(ctx context.Context) (softwareconfig.Content, error) {
	derived, err := h.configs.Get(ctx, h.stored.Row.ConfigID)
	return softwareconfig.Restore(derived), err
}

// inactive returns content as a config that no agent runs.
func (h *heatRow) inactive(content softwareconfig.Content, name string) wire.Config {
	return content.Inactive(name, h.stored.Row.ServerID)
}

func started(action string) heat.Deployment {
	return heat.Deployment{Action: action, Status: heat.DeploymentInProgress, StatusReason: "Waiting for the server", OutputValues: noResult}
}

func skipped(action string, outputs json.RawMessage) heat.Deployment {
	reason := action + " is not among the actions, so nothing ran"
	return heat.Deployment{Action: action, Status: heat.DeploymentComplete, StatusReason: reason, OutputValues: outputs}
}

// resultAfterSkip returns the result that stays when an action is skipped, or nil.
func (h *heatRow) resultAfterSkip(action string) *wire.Result {
	if h.stored.Row.Status != heat.DeploymentComplete || action == wire.ActionCreate {
		return nil
	}
	return h.stored.Result()
}

// recordAfterSkip returns a record that has no run, and remembers the one that the agent watches over.
func (h *heatRow) recordAfterSkip(record Record) Record {
	record.Run, record.RunID = nil, ""
	record.LastRunID = h.stored.WatchedRun()
	runFailed := h.stored.Row.Status == heat.DeploymentFailed && !h.stored.isReserved()
	record.StillBroken = record.StillBroken || runFailed
	return record
}

// writeWithConfig stores a derived config, and then a row that points at it.
func (h *heatRow) writeWithConfig(ctx context.Context, derived wire.Config, change Change, fields heat.Deployment) error {
	id, storedEarly := change.Early.take()
	if !storedEarly {
		var err error
		id, err = h.configs.Create(ctx, derived)
		if err != nil {
			return fmt.Errorf("storing the derived config: %w", err)
		}
	}
	fields.ConfigID = id
	change.Record.ConfigID = id
	change.Record.DerivedID = id
	change.Record.ReplacedID = h.stored.Row.ConfigID
	if err := h.write(ctx, change, fields); err != nil {
		_ = h.heat.DeleteConfig(ctx, id) // Heat refuses this if the write did land
		return err
	}
	return nil
}

// write changes the row, or creates it. What the run before has left is then removed.
func (h *heatRow) write(ctx context.Context, change Change, fields heat.Deployment) (err error) {
	before := h.stored
	fields.InputValues = change.Record.InputValues(change.Values)
	var row heat.Deployment
	if before.Exists() {
		row, err = h.heat.UpdateDeployment(ctx, before.Row.ID, fields)
	} else {
		fields.ServerID = before.Row.ServerID
		fields.OutputValues = nil
		row, err = h.heat.CreateDeployment(ctx, fields)
	}
	if err != nil {
		return fmt.Errorf("storing the deployment: %w", err)
	}
	h.stored = Stored{Row: row, Record: change.Record}
	if before.Exists() {
		h.cleanUp(ctx, before, row.ConfigID)
	}
	return nil
}

// writeRecord stores the record and the input values if they have changed, and output values unless they are nil.
func (h *heatRow) writeRecord(ctx context.Context, record Record, values map[string]any, outputs json.RawMessage) error {
	inputs := record.InputValues(values)
	if outputs != nil || !jsonvalue.Equal(inputs, h.stored.Row.InputValues) {
		row, err := h.heat.UpdateDeployment(ctx, h.stored.Row.ID, heat.Deployment{InputValues: inputs, OutputValues: outputs})
		if err != nil {
			return err
		}
		h.stored.Row = row
	}
	h.stored.Record = record
	return nil
}

// writeOutcome ends the run in Heat.
func (h *heatRow) writeOutcome(ctx context.Context, outcome run.Outcome, outputs json.RawMessage) error {
	ended := endedRow(outcome, outputs)
	_, err := h.heat.UpdateDeployment(ctx, h.stored.Row.ID, ended)
	if err == nil || isForbidden(err) {
		h.noteOutcome(outcome, outputs)
	}
	if err != nil {
		return fmt.Errorf("recording the result in Heat: %w", err)
	}
	return nil
}

// noteOutcome is also for an outcome that may not be stored, so that a plan with read-only credentials sees it.
func (h *heatRow) noteOutcome(outcome run.Outcome, outputs json.RawMessage) {
	ended := endedRow(outcome, outputs)
	h.stored.Row.Status = ended.Status
	h.stored.Row.StatusReason = ended.StatusReason
	h.stored.Row.OutputValues = ended.OutputValues
	h.stored.FullResult = outcome.Result
}

func endedRow(outcome run.Outcome, outputs json.RawMessage) heat.Deployment {
	status := heat.DeploymentFailed
	if outcome.Ending == run.Succeeded {
		status = heat.DeploymentComplete
	}
	return heat.Deployment{Status: status, StatusReason: heat.StorableReason(outcome.Reason), OutputValues: outputs}
}

func isForbidden(err error) bool { return openstack.HasStatus(err, http.StatusForbidden) }

// cleanUp works in the background. A failure fails no run: the next run or the delete tries again.
func (h *heatRow) cleanUp(ctx context.Context, before Stored, keptID string) {
	ctx, stop := openstack.Overtime(ctx)
	h.cleaning.Go(func() {
		defer stop()
		ctx, cancel := context.WithTimeout(ctx, cleanUpTime)
		defer cancel()
		var mailbox sync.WaitGroup
		mailbox.Go(func() { run.LogFailure(ctx, "remove the previous run's objects", h.clearMailbox(ctx, before)) })
		run.LogFailure(ctx, "remove the previous run's config", h.removeConfigs(ctx, before, keptID))
		mailbox.Wait()
	})
}

func (h *heatRow) clearMailbox(ctx context.Context, stored Stored) error {
	if stored.Record.Run == nil {
		return nil
	}
	answered := stored.Result() != nil
	return h.channel.Clear(ctx, *stored.Record.Run, answered)
}

// removeConfigs removes the config that a deployment had. It covers the one before that too, in case an apply was
// killed before it got this far.
func (h *heatRow) removeConfigs(ctx context.Context, had Stored, keptID string) error {
	ids := []string{had.Record.ConfigID, had.Record.ReplacedID}
	problems := make([]error, len(ids))
	var removals sync.WaitGroup
	for i, id := range ids {
		switch {
		case id == "" || id == keptID:
		case id == had.Record.DerivedID && id == had.Row.ConfigID:
			removals.Go(func() { problems[i] = h.configs.DeleteOwn(ctx, id) })
		default:
			removals.Go(func() { problems[i] = h.configs.DeleteDerived(ctx, id, had.Row.ServerID) })
		}
	}
	removals.Wait()
	return errors.Join(problems...)
}

// remove deletes the mailbox first, as nothing could find it once the row is gone. The configs come after the row, as
// Heat refuses to delete one that is in use. So does last, which removes what else the keeper has.
func (h *heatRow) remove(ctx context.Context, last func(context.Context) error) error {
	if err := h.clearMailbox(ctx, h.stored); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx, cancel := openstack.FullOvertime(ctx) // no later apply would finish this
	defer cancel()
	if err := h.heat.DeleteDeployment(ctx, h.stored.Row.ID); err != nil {
		return err
	}
	configsErr := h.removeConfigs(ctx, h.stored, "")
	return errors.Join(configsErr, last(ctx))
}
