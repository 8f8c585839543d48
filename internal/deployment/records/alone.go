package records

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// heatAlone keeps the deployment of a server in a Heat stack. Heat has the run and the full result, and itself gives
// the server the config of each of its deployments, even of one that has ended.
type heatAlone struct{ *heatRow }

func (h *heatAlone) LoadResult(context.Context) error          { return nil }
func (h *heatAlone) Migrate(context.Context) error             { return nil }
func (h *heatAlone) Deliverable(context.Context) (bool, error) { return true, nil }

func (h *heatAlone) Undeliverable(context.Context, []heat.Deployment) ([]heat.Deployment, error) {
	return nil, nil
}

func (h *heatAlone) Deployed(ctx context.Context) (Deployed, error) {
	content, err := h.content(ctx)
	return Deployed{Content: content, Actions: h.stored.Record.Actions, Trusted: true}, err
}

func (h *heatAlone) StartRun(ctx context.Context, action string, config wire.Config, change Change) error {
	if action == wire.ActionDelete {
		if err := h.releaseSpare(ctx); err != nil {
			return err
		}
		change.Record.SpareID = ""
	}
	if err := h.writeWithConfig(ctx, config, change, started(action)); err != nil {
		return err
	}
	h.keepSpare(ctx)
	return nil
}

func (h *heatAlone) EndRun(ctx context.Context, outcome run.Outcome) error {
	return h.writeOutcome(ctx, outcome, outputValues(outcome.Result, false, h.stored.Record.Run))
}

// HideRun gives the deployment an inactive config, since a stock agent would still find the run in its metadata.
func (h *heatAlone) HideRun(ctx context.Context) error {
	content, err := h.content(ctx)
	if err != nil {
		return err
	}
	change := Change{Record: h.stored.Record, Values: h.stored.Values()}
	change.Record.Run = nil
	return h.writeWithConfig(ctx, h.inactive(content, change.Record.Name), change, heat.Deployment{})
}

func (h *heatAlone) Skip(ctx context.Context, action string, change Change) error {
	outputs := outputValues(h.resultAfterSkip(action), false, nil)
	change.Record = h.recordAfterSkip(change.Record)
	derived := h.inactive(change.Content, change.Record.Name)
	if err := h.writeWithConfig(ctx, derived, change, skipped(action, outputs)); err != nil {
		return err
	}
	h.keepSpare(ctx)
	return nil
}

func (h *heatAlone) Amend(ctx context.Context, change Change) error {
	if err := h.writeRecord(ctx, change.Record, change.Values, nil); err != nil {
		return err
	}
	h.keepSpare(ctx)
	return nil
}

func (h *heatAlone) Relabel(ctx context.Context, record Record) error {
	return h.Amend(ctx, Change{Record: record, Values: h.stored.Values()})
}

func (h *heatAlone) Remove(ctx context.Context) error {
	if err := h.releaseSpare(ctx); err != nil {
		return err
	}
	return h.remove(ctx, func(context.Context) error { return nil })
}

// keepSpare holds a place in Heat's quota of configs for that of DELETE, so that a project at its quota can still be destroyed.
func (h *heatAlone) keepSpare(ctx context.Context) {
	record := h.stored.Record
	if record.SpareID != "" || h.stored.Row.Action == wire.ActionDelete {
		return
	}
	content, err := h.content(ctx)
	if err != nil || !content.Lists(record.Actions, wire.ActionDelete) {
		return
	}
	run.LogFailure(ctx, "hold a place for the config of DELETE", h.createSpare(ctx))
}

func (h *heatAlone) createSpare(ctx context.Context) error {
	record := h.stored.Record
	server := wire.TextInput(wire.InputServerID, h.stored.Row.ServerID)
	id, err := h.heat.CreateConfig(ctx, wire.Config{Name: record.Name, Group: wire.GroupNone, Config: wire.Quote(""), Inputs: []wire.Input{server}})
	if err != nil {
		return err
	}
	record.SpareID = id
	if err := h.writeRecord(ctx, record, h.stored.Values(), nil); err != nil {
		_ = h.heat.DeleteConfig(ctx, id)
		return err
	}
	return nil
}

func (h *heatAlone) releaseSpare(ctx context.Context) error {
	if h.stored.Record.SpareID == "" {
		return nil
	}
	return h.configs.DeleteDerived(ctx, h.stored.Record.SpareID, h.stored.Row.ServerID)
}
