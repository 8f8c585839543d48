package deployment

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// write changes the deployment, and creates it if need be. Unless derived is nil, that becomes its new config.
func (t *tracked) write(ctx context.Context, derived *wire.Config, values map[string]any, next record, change heat.Deployment) (err error) {
	if derived != nil {
		if change.ConfigID, err = t.configs.Create(ctx, *derived); err != nil {
			return fmt.Errorf("storing the derived config: %w", err)
		}
		t.derived.Store(change.ConfigID, true)
		next.ConfigID, next.DerivedID, next.ReplacedID = change.ConfigID, change.ConfigID, t.row.ConfigID
	}
	change.InputValues = storedValues(values, next)
	var row heat.Deployment
	if t.row.ID == "" {
		change.ServerID, change.OutputValues = t.row.ServerID, nil
		row, err = t.heat.CreateDeployment(ctx, change)
	} else {
		row, err = t.heat.UpdateDeployment(ctx, t.row.ID, change)
	}
	if err != nil {
		if derived != nil {
			_ = t.heat.DeleteConfig(ctx, change.ConfigID) // Heat refuses this if the write did land
		}
		return fmt.Errorf("storing the deployment: %w", err)
	}
	if t.row.ID != "" {
		t.cleanUp(ctx, row.ConfigID)
	}
	t.row, t.record, t.foreign, t.saved, t.whole = row, next, false, true, nil
	if t.watchedRun() == "" {
		t.drift = ""
	}
	return nil
}

// amend stores a changed record and input values, and leaves the derived config and any run as they are.
// wanted is the content, if the caller has it, for an archive that has none or another.
func (t *tracked) amend(ctx context.Context, wanted *softwareconfig.Content, values map[string]any, next record) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	next.Before = t.record.Before
	var outputs json.RawMessage
	if t.archive != nil && (wanted != nil || !slices.Equal(next.Actions, t.record.Actions)) {
		var err error
		if outputs, err = t.amendArchive(ctx, wanted, next); err != nil {
			return err
		}
	}
	if err := t.storeRecord(ctx, values, next, outputs); err != nil {
		return err
	}
	t.saved = true
	return nil
}

// amendArchive returns new output values for Heat if other outputs than before are sensitive.
func (t *tracked) amendArchive(ctx context.Context, wanted *softwareconfig.Content, next record) (outputs json.RawMessage, err error) {
	if err := t.loadWhole(ctx); err != nil {
		return nil, err
	}
	archived, err := t.archived(ctx)
	if err != nil {
		return nil, err
	}
	changed := !slices.Equal(archived.Actions, next.Actions)
	if archived.Actions = next.Actions; wanted != nil && !archived.Pending &&
		(archived.Config == nil || softwareconfig.Restore(*archived.Config).Digest(nil, "") != wanted.Digest(nil, "")) {
		archived.Config, changed = new(wanted.Inactive(next.Name, t.row.ServerID)), true
		if t.Pending() { // another tool has put it in the document
			run, err := t.archive.PendingRun(ctx, t.row)
			if err != nil {
				return nil, err
			}
			archived.Config, archived.Pending = cmp.Or(run, archived.Config), run != nil
		}
	}
	if result := t.result(); result != nil && !slices.Equal(next.Sensitive, t.record.Sensitive) {
		archived.Result, changed, outputs = result, true, t.forHeat(result, next.Sensitive)
	}
	if changed {
		err = t.writeArchive(ctx, archived)
	}
	return outputs, err
}

// storeRecord writes the record and the input values if they have changed, and output values unless they are nil.
func (t *tracked) storeRecord(ctx context.Context, values map[string]any, next record, outputs json.RawMessage) error {
	if stored := storedValues(values, next); outputs != nil || !jsonvalue.Equal(stored, t.row.InputValues) {
		row, err := t.heat.UpdateDeployment(ctx, t.row.ID, heat.Deployment{InputValues: stored, OutputValues: outputs})
		if err != nil {
			return err
		}
		t.row = row
	}
	t.record = next
	return nil
}
