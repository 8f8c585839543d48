package deploy

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// keepSpare holds a place in Heat's quota of configs for the DELETE of a deployment that Heat delivers, so that a
// project at its quota can still be destroyed. A node's DELETE needs no new config.
func (d *Deployer) keepSpare(ctx context.Context, t *tracked) {
	if t.archive != nil || t.record.SpareID != "" || t.row.Action == wire.ActionDelete {
		return
	}
	derived, err := d.config(ctx, t.row.ConfigID)
	if err != nil || !restore(derived).lists(t.record.Actions, wire.ActionDelete) {
		return
	}
	next := t.record
	next.SpareID, err = d.heat.CreateConfig(ctx, wire.Config{
		Name: next.Name, Group: wire.GroupNone, Config: wire.Quote(""), Inputs: []wire.Input{wire.TextInput(wire.InputServerID, t.row.ServerID)},
	})
	if err == nil {
		if err = d.storeRecord(ctx, t, t.inputValues(), next, nil); err != nil {
			_ = d.heat.DeleteConfig(ctx, next.SpareID)
		}
	}
	logFailure(ctx, "hold a place for the config of DELETE", err)
}

func (d *Deployer) releaseSpare(ctx context.Context, t *tracked) error {
	if t.record.SpareID == "" {
		return nil
	}
	return d.heat.DeleteDerivedConfig(ctx, t.record.SpareID, t.row.ServerID)
}
