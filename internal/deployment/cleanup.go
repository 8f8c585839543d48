package deployment

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const cleanUpTime = 20 * time.Second

// leftovers returns a function that removes the deployment's present config and run objects, once nothing refers to
// them. It also covers the config before that, in case an apply was killed before it got this far.
func (t *tracked) leftovers(keptID string) func(context.Context) error {
	was, serverID, way, answered, rowsConfigID := t.record, t.row.ServerID, t.channel, t.result() != nil, t.row.ConfigID
	if was.ReplacedID == wire.Text(t.outputValues()[removedKey]) {
		was.ReplacedID = ""
	}
	if publisher, ok := way.(channel.Publisher); ok && was.Run != nil && publisher.WasClear(*was.Run) {
		was.Run = nil
	}
	return func(ctx context.Context) error {
		var problems []error
		for _, id := range []string{was.ConfigID, was.ReplacedID} {
			switch {
			case id == "" || id == keptID:
			case id == was.DerivedID && id == rowsConfigID:
				problems = append(problems, t.configs.DeleteOwn(ctx, id))
			default:
				problems = append(problems, t.configs.DeleteDerived(ctx, id, serverID))
			}
		}
		if was.Run != nil {
			problems = append(problems, way.Clear(ctx, *was.Run, answered))
		}
		return errors.Join(problems...)
	}
}

// cleanUp removes leftovers in the background. A failure fails no run: the next run or the delete tries again.
func (t *tracked) cleanUp(ctx context.Context, keptID string) {
	remove, replacedID := t.leftovers(keptID), t.record.ConfigID
	ctx, stop := openstack.Grace(ctx)
	t.cleaning.Go(func() {
		defer stop()
		ctx, cancel := context.WithTimeout(ctx, cleanUpTime)
		defer cancel()
		err := remove(ctx)
		if run.LogFailure(ctx, "remove what the previous run left", err); err == nil && replacedID != keptID {
			t.removedConfig.Store(&replacedID)
		}
	})
}

// sweepConfigs removes derived configs that a killed apply stored for this deployment but never used.
// It takes two listings, so it is done only for providers with an owner, which expect to be killed.
func (t *tracked) sweepConfigs(ctx context.Context, name string) error {
	serverID := t.row.ServerID
	if _, done := t.swept.LoadOrStore(serverID+"/"+name, true); done || t.owner == "" {
		return nil
	}
	unused, err := t.unusedConfigs.Get(ctx, "", func() ([]heat.ConfigSummary, error) { return t.heat.UnusedConfigs(ctx) })
	if err != nil {
		return err
	}
	named := slices.DeleteFunc(slices.Clone(unused), func(summary heat.ConfigSummary) bool {
		return summary.Name != name || summary.ID == t.record.SpareID
	})
	byServer, err := heat.ConfigsByServer(ctx, named, t.configs.Get)
	for _, id := range byServer[serverID] {
		if err := t.heat.DeleteDerivedConfig(ctx, id, serverID); err != nil {
			return err
		}
	}
	return err
}

// sweepMailboxes removes the mailboxes that killed applies left, where the channel has such.
func (t *tracked) sweepMailboxes(ctx context.Context, name string) {
	if sweeper, ok := t.channel.(channel.Sweeper); ok {
		run.LogFailure(ctx, "remove the containers of earlier runs", sweeper.Sweep(ctx, name, t.knownRuns))
	}
}

// knownRuns returns, for the token of each deployment's latest run, whether its result has been recorded.
func (d *Deployer) knownRuns(ctx context.Context) (map[string]bool, error) {
	recorded := map[string]bool{}
	rows, err := d.heat.ScanDeployments(ctx, "", func(row heat.Deployment) (heat.Deployment, bool) {
		row.InputValues = map[string]json.RawMessage{wire.InputRecord: row.InputValues[wire.InputRecord]}
		row.OutputValues = wire.Encode(map[string]json.RawMessage{recordedKey: (&tracked{row: row}).outputValues()[recordedKey]})
		return row, true
	})
	for _, row := range rows {
		if stored, err := recordOf(row); err != nil {
			return nil, err
		} else if stored != nil && stored.Run != nil {
			recorded[stored.Run.Token] = (&tracked{row: row, record: *stored}).recorded()
		}
	}
	return recorded, err
}
