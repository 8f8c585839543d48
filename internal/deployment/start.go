package deployment

import (
	"context"
	"maps"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Inputs that a run gets beside the user's, and that are in no digest.
const (
	// InputLabel is a member's label in its group.
	InputLabel = "deploy_label"
	// InputRollback is "true" in a rollback, and otherwise not set.
	InputRollback = "deploy_rollback"
)

// run starts the action with the goal's content.
func (o *operation) run(ctx context.Context, action string, has Observed) error {
	change, secrets, err := o.runChange(ctx, action, has)
	if err != nil {
		return err
	}
	return o.start(ctx, action, change, secrets)
}

// runChange returns what a run of the goal's content stores, and the secrets that it gets.
func (o *operation) runChange(ctx context.Context, action string, has Observed) (records.Change, map[string]any, error) {
	if err := o.checkServer(ctx); err != nil {
		return records.Change{}, nil, err
	}
	change := o.changeFor(action, has)
	if !o.removed {
		change.Record.Sensitive = o.content.SensitiveOutputs
	}
	secrets, err := o.secrets(ctx)
	return change, secrets, err
}

// checkStart returns the error with which start would refuse a change.
func (o *operation) checkStart(ctx context.Context, action string, change records.Change, secrets map[string]any) error {
	if _, err := o.sealWithRun(ctx, change, secrets); err != nil {
		return err
	}
	server := o.latest.server()
	server.InstanceID = o.spec.InstanceID
	return server.Check(ctx, o.request(action, change, secrets))
}

// start stores a run of the change's content, and tells the server.
func (o *operation) start(ctx context.Context, action string, change records.Change, secrets map[string]any) error {
	sealed, err := o.sealWithRun(ctx, change, secrets)
	if err != nil {
		return err
	}
	change.DeleteSecrets = sealed
	o.beforeRun()
	change.Secrets = secretNames(secrets)
	next := o.latest.run()
	next.InstanceID = o.spec.InstanceID
	stored := false
	err = next.Start(ctx, o.request(action, change, secrets), func(ctx context.Context, config wire.Config) error {
		change.Record.Run = next.Mailbox
		change.Record.RunID = next.ID
		change.Record.KeyFingerprint = next.KeyFingerprint
		change.Record.LastRunID = ""
		change.Record.StillBroken = false
		err := o.keeper.StartRun(ctx, action, config, change)
		o.noteWritten(o.keeper.Stored().Record.Run == next.Mailbox)
		stored = err == nil
		return err
	})
	if !stored {
		return err
	}
	o.started = true
	o.latest.seenRunning = false
	logging.Info(ctx, "Deployment run stored", o.latest.logFields())
	return o.unlessWaitMends(err)
}

func (o *operation) request(action string, change records.Change, secrets map[string]any) run.Request {
	record := change.Record
	request := run.Request{
		Name: record.Name, Action: action, Content: change.Content, FilesOwner: change.FilesOwner, Secrets: secrets, PinnedKey: o.spec.PinnedKey,
	}
	request.DeleteSecrets = o.deleteSecrets
	request.About = history.Subject{Kind: history.KindDeployment, Name: record.Name, Action: action}
	if record.Group != nil {
		request.Content = request.Content.WithRunInput(InputLabel, record.Group.Label)
	}
	if record.RolledBack {
		request.Content = request.Content.WithRunInput(InputRollback, "true")
		request.About.Kind = history.KindRollback
	}
	if action == wire.ActionUpdate {
		request.InstallID = record.Before.InstallID
	}
	request.Delivery.SecretsVersion = record.SecretsVersion
	for _, leftover := range o.leftovers {
		request.Delivery.Leftovers = append(request.Delivery.Leftovers, leftover.ID)
	}
	return request
}

// secretNames leaves out a null, which is never sent.
func secretNames(secrets map[string]any) []string {
	return slices.Sorted(maps.Keys(withoutNulls(secrets)))
}
