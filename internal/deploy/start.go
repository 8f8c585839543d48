package deploy

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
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
	if err := d.sweep(ctx, spec.ServerID, spec.Name); err != nil {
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

	box, inputs, err := t.channel.Open(graceful, time.Now().Add(timeout+runLifetime).UTC().Truncate(time.Second))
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
	derived, err := wanted.derive(spec.Name, inputs, slices.Collect(maps.Keys(secrets)))
	if err == nil && len(secrets) > 0 {
		var sealed string
		sealed, err = wire.Seal(publicKey, derived, secrets)
		derived.Inputs = append(derived.Inputs, wire.TextInput(wire.InputSealed, sealed))
	}
	if next.Run = &box; err == nil {
		err = d.swap(graceful, t, derived, spec.InputValues, next, heat.Deployment{
			Action: action, Status: heat.DeploymentInProgress, StatusReason: "Waiting for the server", OutputValues: noResult,
		})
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

// skip records new content whose action is not listed. The results of the last successful run stay.
func (d *Deployer) skip(ctx context.Context, t *tracked, action string, wanted content, values map[string]any, next record) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	change := heat.Deployment{Action: action, Status: heat.DeploymentComplete, StatusReason: action + " is not among the actions, so nothing ran"}
	if t.row.Status != heat.DeploymentComplete || action == wire.ActionCreate {
		change.OutputValues = noResult
	}
	next.Run = nil
	return d.swap(ctx, t, wanted.dormant(next.Name, t.row.ServerID), values, next, change)
}

// swap points the deployment at a new derived config, and creates the deployment if need be.
func (d *Deployer) swap(ctx context.Context, t *tracked, derived wire.Config, values map[string]any, next record, change heat.Deployment) error {
	id, err := d.heat.CreateConfig(ctx, derived)
	if err != nil {
		return fmt.Errorf("storing the derived config: %w", err)
	}
	derived.ID = id
	d.configs.Put(id, derived)
	next.ConfigID, next.ReplacedID = id, t.row.ConfigID
	change.ConfigID, change.InputValues = id, storedValues(values, next)
	var row heat.Deployment
	if t.row.ID == "" {
		change.ServerID, change.OutputValues = t.row.ServerID, nil
		row, err = d.heat.CreateDeployment(ctx, change)
	} else {
		row, err = d.heat.UpdateDeployment(ctx, t.row.ID, change)
	}
	if err != nil {
		_ = d.heat.DeleteConfig(ctx, id) // Heat refuses this if the write did land
		return fmt.Errorf("storing the deployment: %w", err)
	}
	if t.row.ID != "" {
		d.tidy(ctx, t)
	}
	t.row, t.record, t.foreign, t.current = row, next, false, true
	return nil
}

// amend stores a changed record and input values, and leaves the derived config and any run as they are.
func (d *Deployer) amend(ctx context.Context, t *tracked, values map[string]any, next record) error {
	next.Before = t.record.Before
	stored := storedValues(values, next)
	if !jsonvalue.Equal(stored, t.row.InputValues) {
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		row, err := d.heat.UpdateDeployment(ctx, t.row.ID, heat.Deployment{InputValues: stored})
		if err != nil {
			return err
		}
		t.row = row
	}
	t.record, t.current = next, true
	return nil
}

func (t *tracked) logFields() map[string]any {
	return map[string]any{"deployment": t.record.Name, "deployment_id": t.row.ID, "server_id": t.row.ServerID, "action": t.row.Action}
}
