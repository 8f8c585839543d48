package deployment

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// keepSpare holds a place in Heat's quota of configs for the DELETE of a deployment that Heat delivers, so that a
// project at its quota can still be destroyed. A node's DELETE needs no new config.
func (t *tracked) keepSpare(ctx context.Context) {
	if t.archive != nil || t.record.SpareID != "" || t.row.Action == wire.ActionDelete {
		return
	}
	deployed, err := t.Content(ctx)
	if err != nil || !deployed.Lists(t.record.Actions, wire.ActionDelete) {
		return
	}
	next := t.record
	next.SpareID, err = t.heat.CreateConfig(ctx, wire.Config{
		Name: next.Name, Group: wire.GroupNone, Config: wire.Quote(""), Inputs: []wire.Input{wire.TextInput(wire.InputServerID, t.row.ServerID)},
	})
	if err == nil {
		if err = t.storeRecord(ctx, t.inputValues(), next, nil); err != nil {
			_ = t.heat.DeleteConfig(ctx, next.SpareID)
		}
	}
	run.LogFailure(ctx, "hold a place for the config of DELETE", err)
}

func (t *tracked) releaseSpare(ctx context.Context) error {
	if t.record.SpareID == "" {
		return nil
	}
	return t.heat.DeleteDerivedConfig(ctx, t.record.SpareID, t.row.ServerID)
}
