package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// runLifetime is how long, beyond its timeout, a run's URLs work. With wait = false a machine may boot much later.
const runLifetime = 30 * 24 * time.Hour

// noResult clears output_values, which Heat keeps from run to run and will not set to nothing.
var noResult = json.RawMessage(`{"deploy_status_code":null}`)

// start stores a new run and tells the server.
func (d *Deployer) start(ctx context.Context, t *tracked, action string, wanted content, spec Spec, next record) error {
	secrets, err := wanted.secretValues(spec.Secrets)
	if err != nil {
		return err
	}
	var publicKey string
	if next.KeyFingerprint = ""; len(secrets) > 0 {
		if publicKey, err = d.awaitKey(ctx, t, spec); err != nil {
			return err
		}
		next.KeyFingerprint = wire.Fingerprint(publicKey)
	}
	if err := d.sweep(ctx, t, spec.Name); err != nil {
		return err
	}
	var timeout time.Duration
	if deadline, limited := ctx.Deadline(); limited {
		timeout = max(time.Until(deadline), time.Second)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	graceful, cancel := openstack.Grace(ctx)
	defer cancel()

	box, inputs, err := t.channel.Open(graceful, spec.Name, time.Now().Add(timeout+runLifetime).UTC().Truncate(time.Second))
	if err != nil {
		return err
	}
	inputs = append(inputs, wire.TextInput(wire.InputServerID, spec.ServerID), wire.TextInput(wire.InputAction, action),
		wire.TextInput(wire.InputResourceName, spec.Name))
	if timeout > 0 {
		inputs = append(inputs, wire.TextInput(wire.InputTimeout, strconv.Itoa(int(math.Ceil(timeout.Seconds())))))
	}
	if spec.InstanceID != "" {
		inputs = append(inputs, wire.TextInput(wire.InputInstanceID, spec.InstanceID))
	}
	if action == wire.ActionUpdate && next.Before.InstallID != "" {
		inputs = append(inputs, wire.TextInput(wire.InputInstallID, next.Before.InstallID))
	}
	derived, err := wanted.derive(spec.Name, inputs, slices.Collect(maps.Keys(secrets)))
	if err == nil && len(secrets) > 0 {
		var sealed string
		sealed, err = wire.Seal(publicKey, derived, secrets)
		derived.Inputs = append(derived.Inputs, wire.TextInput(wire.InputSealed, sealed))
	}
	if next.Run = &box; err == nil {
		err = d.storeRun(graceful, t, action, derived, wanted, spec.InputValues, next)
	}
	if err != nil {
		if !openstack.IsTransient(err) { // else the run may be stored after all
			_ = t.channel.Clear(graceful, box, true)
		}
		return err
	}
	tflog.Info(ctx, "Deployment run stored", t.logFields())
	if err = t.channel.Publish(graceful); spec.Wait && openstack.IsTransient(err) {
		return nil // the wait publishes again
	}
	return err
}

// storeRun gives the run to whatever delivers it. Where that is the archive, Heat gets only the content, without the
// signed URLs, and for DELETE has that already.
func (d *Deployer) storeRun(ctx context.Context, t *tracked, action string, run wire.Config, wanted content, values map[string]any, next record) error {
	change := heat.Deployment{Action: action, Status: heat.DeploymentInProgress, StatusReason: "Waiting for the server", OutputValues: noResult}
	if t.archive == nil {
		return d.swap(ctx, t, &run, values, next, change)
	}
	var forHeat *wire.Config
	if action != wire.ActionDelete {
		forHeat = new(wanted.dormant(next.Name, t.row.ServerID))
	}
	run.ID, run.CreationTime = uuid.NewString(), ""
	// Stock agents take no null for these.
	run.Outputs, run.Options = append([]wire.Output{}, run.Outputs...), maps.Collect(maps.All(run.Options))
	next.RunID, next.Archived = run.ID, true
	if err := d.swap(ctx, t, forHeat, values, next, change); err != nil {
		return err
	}
	return t.writeArchive(ctx, node.Deployment{Config: &run, Pending: true, Actions: next.Actions})
}

// skip records new content whose action is not listed. The results of the last successful run stay.
func (d *Deployer) skip(ctx context.Context, t *tracked, action string, wanted content, values map[string]any, next record) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	change := heat.Deployment{Action: action, Status: heat.DeploymentComplete, StatusReason: action + " is not among the actions, so nothing ran"}
	if err := t.loadWhole(ctx); err != nil {
		return err
	}
	archived := node.Deployment{Config: new(wanted.dormant(next.Name, t.row.ServerID)), Actions: next.Actions}
	if t.row.Status != heat.DeploymentComplete || action == wire.ActionCreate {
		change.OutputValues = noResult
	} else if archived.Result = t.result(); archived.Result != nil {
		change.OutputValues = t.forHeat(archived.Result, next.Sensitive)
	}
	next.Run, next.RunID = nil, ""
	// A refresh believes Heat, so the archive comes first. For a new deployment it has to wait for Heat's id.
	if t.row.ID == "" {
		if err := d.swap(ctx, t, archived.Config, values, next, change); err != nil {
			return err
		}
		return t.writeArchive(ctx, archived)
	}
	if err := t.writeArchive(ctx, archived); err != nil {
		return err
	}
	return d.swap(ctx, t, archived.Config, values, next, change)
}

// swap changes the deployment, and creates it if need be. Unless derived is nil, that becomes its new config.
func (d *Deployer) swap(ctx context.Context, t *tracked, derived *wire.Config, values map[string]any, next record, change heat.Deployment) (err error) {
	if derived != nil {
		if change.ConfigID, err = d.heat.CreateConfig(ctx, *derived); err != nil {
			return fmt.Errorf("storing the derived config: %w", err)
		}
		d.configs.Put(change.ConfigID, *derived)
		d.derived.Store(change.ConfigID, true)
		next.ConfigID, next.ReplacedID = change.ConfigID, t.row.ConfigID
	}
	change.InputValues = storedValues(values, next)
	var row heat.Deployment
	if t.row.ID == "" {
		change.ServerID, change.OutputValues = t.row.ServerID, nil
		row, err = d.heat.CreateDeployment(ctx, change)
	} else {
		row, err = d.heat.UpdateDeployment(ctx, t.row.ID, change)
	}
	if err != nil {
		if derived != nil {
			_ = d.heat.DeleteConfig(ctx, change.ConfigID) // Heat refuses this if the write did land
		}
		return fmt.Errorf("storing the deployment: %w", err)
	}
	if t.row.ID != "" {
		d.tidy(ctx, t, row.ConfigID)
	}
	t.row, t.record, t.foreign, t.current, t.whole, t.inputMask = row, next, false, true, nil, nil
	return nil
}

// amend stores a changed record and input values, and leaves the derived config and any run as they are.
// wanted is the content, if the caller has it, for an archive that has none or another.
func (d *Deployer) amend(ctx context.Context, t *tracked, wanted *content, values map[string]any, next record) error {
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
	if err := d.storeRecord(ctx, t, values, next, outputs); err != nil {
		return err
	}
	t.current = true
	return nil
}

// amendArchive returns new output values for Heat if other outputs than before are sensitive.
func (t *tracked) amendArchive(ctx context.Context, wanted *content, next record) (outputs json.RawMessage, err error) {
	if err := t.loadWhole(ctx); err != nil {
		return nil, err
	}
	archived, err := t.archived(ctx)
	if err != nil {
		return nil, err
	}
	changed := !slices.Equal(archived.Actions, next.Actions)
	if archived.Actions = next.Actions; wanted != nil && !archived.Pending &&
		(archived.Config == nil || restore(*archived.Config).digest(nil, "") != wanted.digest(nil, "")) {
		archived.Config, changed = new(wanted.dormant(next.Name, t.row.ServerID)), true
		if t.pending() { // another tool has put it in the document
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
func (d *Deployer) storeRecord(ctx context.Context, t *tracked, values map[string]any, next record, outputs json.RawMessage) error {
	if stored := storedValues(values, next); outputs != nil || !jsonvalue.Equal(stored, t.row.InputValues) {
		row, err := d.heat.UpdateDeployment(ctx, t.row.ID, heat.Deployment{InputValues: stored, OutputValues: outputs})
		if err != nil {
			return err
		}
		t.row = row
	}
	t.record = next
	return nil
}

func (t *tracked) logFields() map[string]any {
	return map[string]any{"deployment": t.record.Name, "deployment_id": t.row.ID, "server_id": t.row.ServerID, "action": t.row.Action}
}
