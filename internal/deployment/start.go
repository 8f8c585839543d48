package deployment

import (
	"context"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// noResult clears output_values, which Heat keeps from run to run and will not set to nothing.
var noResult = json.RawMessage(`{"deploy_status_code":null}`)

// start begins a run of the action. next is the record to store with it.
func (t *tracked) start(ctx context.Context, action string, wanted softwareconfig.Content, spec Spec, next record) error {
	if err := t.sweepConfigs(ctx, spec.Name); err != nil {
		return err
	}
	request := run.Request{Name: spec.Name, Action: action, Content: wanted, Secrets: spec.Secrets, PinnedKey: spec.PinnedKey}
	if action == wire.ActionUpdate {
		request.InstallID = next.Before.InstallID
	}
	started, stored := t.run(), false
	started.InstanceID = spec.InstanceID
	err := started.Start(ctx, request, func(ctx context.Context, config wire.Config) error {
		next.Run, next.RunID, next.KeyFingerprint = started.Mailbox, started.ID, started.KeyFingerprint
		next.LastRunID = ""
		if err := t.storeRun(ctx, action, config, wanted, spec.InputValues, next); err != nil {
			return err
		}
		stored = true
		tflog.Info(ctx, "Deployment run stored", t.logFields())
		return nil
	})
	if stored && spec.Wait && openstack.IsTransient(err) {
		return nil // the wait publishes again
	}
	return err
}

// storeRun writes the run to Heat. Where there is an archive, the run goes there instead, and Heat gets an inactive config
// with no signed URL. A DELETE then needs no new config, since it runs the content that is deployed.
func (t *tracked) storeRun(ctx context.Context, action string, config wire.Config, wanted softwareconfig.Content, values map[string]any, next record) error {
	change := heat.Deployment{Action: action, Status: heat.DeploymentInProgress, StatusReason: "Waiting for the server", OutputValues: noResult}
	if t.archive == nil {
		return t.write(ctx, &config, values, next, change)
	}
	var forHeat *wire.Config
	if action != wire.ActionDelete {
		forHeat = new(wanted.Inactive(next.Name, t.row.ServerID))
	}
	next.Archived = true
	if err := t.write(ctx, forHeat, values, next, change); err != nil {
		return err
	}
	config.Delivery.DeploymentID = t.row.ID
	return t.writeArchive(ctx, channel.Entry{Config: &config, Pending: true, Actions: next.Actions})
}

// skip records new content whose action is not listed. The results of the last successful run stay.
func (t *tracked) skip(ctx context.Context, action string, wanted softwareconfig.Content, values map[string]any, next record) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	change := heat.Deployment{Action: action, Status: heat.DeploymentComplete, StatusReason: action + " is not among the actions, so nothing ran"}
	if err := t.loadWhole(ctx); err != nil {
		return err
	}
	archived := channel.Entry{Config: new(wanted.Inactive(next.Name, t.row.ServerID)), Actions: next.Actions}
	if t.row.Status != heat.DeploymentComplete || action == wire.ActionCreate {
		change.OutputValues = noResult
	} else if archived.Result = t.result(); archived.Result != nil {
		change.OutputValues = t.forHeat(archived.Result, next.Sensitive)
	}
	next.Run, next.RunID, next.LastRunID = nil, "", t.watchedRun()
	// A refresh believes Heat, so the archive comes first. For a new deployment it has to wait for Heat's id.
	if t.row.ID == "" {
		if err := t.write(ctx, archived.Config, values, next, change); err != nil {
			return err
		}
		return t.writeArchive(ctx, archived)
	}
	if err := t.writeArchive(ctx, archived); err != nil {
		return err
	}
	return t.write(ctx, archived.Config, values, next, change)
}
