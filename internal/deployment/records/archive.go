package records

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// withArchive keeps the deployment of a node. The node's archive has what its machine runs and all that comes back.
// Heat has a summary and an inactive config, and is never trusted to say what runs.
type withArchive struct {
	*heatRow
	archive channel.Archive
	// entry is what the archive holds, once that has been read or written.
	entry *channel.Entry
}

// readEntry returns an empty entry if the archive has none.
func (a *withArchive) readEntry(ctx context.Context) (channel.Entry, error) {
	if a.entry == nil && a.stored.Exists() {
		entry, err := a.archive.ReadEntry(ctx, a.stored.Row)
		if err != nil {
			return channel.Entry{}, err
		}
		a.entry = entry
	}
	if a.entry == nil {
		return channel.Entry{}, nil
	}
	return *a.entry, nil
}

func (a *withArchive) writeEntry(ctx context.Context, entry channel.Entry) error {
	entry.ConfigID = a.stored.Row.ConfigID
	if err := a.archive.WriteEntry(ctx, a.stored.Row, entry); err != nil {
		a.entry = nil // the write may have landed
		return fmt.Errorf("storing the deployment in its node's container: %w", err)
	}
	a.entry = &entry
	return nil
}

// nextEntry returns the entry for a change's config, which remembers the last content that succeeded. Call it before
// the change is written to Heat.
func (a *withArchive) nextEntry(ctx context.Context, config wire.Config, change Change) (channel.Entry, error) {
	record := change.Record
	origin := channel.Origin{Digest: record.Digest, ContentDigest: change.Content.Digest(nil, ""), SecretsVersion: record.SecretsVersion, Secrets: change.Secrets}
	entry := channel.Entry{Config: &config, Actions: record.Actions, FilesOwner: string(change.FilesOwner), Origin: &origin}
	entry.DeleteSecrets = change.DeleteSecrets
	if change.ForgetsLastGood {
		return entry, nil
	}
	before, err := a.readEntry(ctx)
	entry.LastGood = lastGood(before, a.stored)
	return entry, err
}

// lastGood returns an entry's own content if that has succeeded, and otherwise what the entry remembers.
func lastGood(entry channel.Entry, stored Stored) *channel.Good {
	if entry.Config == nil || entry.Pending {
		return entry.LastGood
	}
	good := channel.Good{Config: *entry.Config, FilesOwner: entry.FilesOwner}
	if entry.Origin != nil && entry.Succeeded {
		good.Origin = *entry.Origin
		return &good
	}
	record := stored.Record
	succeeded := record.Run != nil && stored.Row.Status == heat.DeploymentComplete && stored.Row.Action != wire.ActionDelete
	if entry.Origin != nil || !succeeded {
		return entry.LastGood
	}
	good.Origin = channel.Origin{ // 0.3.0 wrote the entry, so the record has to say
		Digest: record.Digest, ContentDigest: softwareconfig.Restore(good.Config).Digest(nil, ""),
		SecretsVersion: record.SecretsVersion, UnnamedSecrets: record.KeyFingerprint != "",
	}
	return &good
}

func (a *withArchive) LoadResult(ctx context.Context) error {
	if a.stored.FullResult != nil || !a.stored.IsSummary() {
		return nil
	}
	a.entry = nil // another process may have recorded the result
	entry, err := a.readEntry(ctx)
	a.stored.FullResult = entry.Result
	return err
}

func (a *withArchive) Deployed(ctx context.Context) (Deployed, error) {
	entry, err := a.readEntry(ctx)
	if err != nil {
		return Deployed{}, err
	}
	if entry.Config == nil {
		content, err := a.content(ctx)
		return Deployed{Content: content, Actions: a.stored.Record.Actions}, err
	}
	deployed := Deployed{
		Content: softwareconfig.Restore(*entry.Config), Actions: entry.Actions, FilesOwner: filestore.Owner(entry.FilesOwner),
		Trusted: true, Succeeded: entry.Succeeded, LastGood: entry.LastGood, DeleteSecrets: entry.DeleteSecrets,
	}
	if entry.Origin != nil {
		deployed.ContentDigest = entry.Origin.ContentDigest
		deployed.SecretNames = entry.Origin.Secrets
	}
	return deployed, nil
}

// Deliverable is false for a run that a killed apply stored only in Heat, or that something else put there.
func (a *withArchive) Deliverable(ctx context.Context) (bool, error) {
	pending, err := a.archive.PendingRun(ctx, a.stored.Row)
	return pending != nil && pending.ID == a.stored.RunID(), err
}

func (a *withArchive) Undeliverable(ctx context.Context, rows []heat.Deployment) ([]heat.Deployment, error) {
	return a.archive.Undeliverable(ctx, rows)
}

// StartRun writes Heat first: a run that the archive then lacks never starts, and the next apply supersedes it.
func (a *withArchive) StartRun(ctx context.Context, action string, config wire.Config, change Change) error {
	entry, err := a.nextEntry(ctx, config, change)
	if err != nil {
		return err
	}
	change.Record.Archived = true
	if action == wire.ActionDelete { // it runs what is deployed, and so needs no place in Heat's quota of configs
		err = a.write(ctx, change, started(action))
	} else {
		err = a.writeWithConfig(ctx, a.inactive(change.Content, change.Record.Name), change, started(action))
	}
	if err != nil {
		return err
	}
	entry.Config.Delivery.DeploymentID = a.stored.Row.ID
	entry.Pending = true
	return a.writeEntry(ctx, entry)
}

// EndRun writes Heat last, since a result that Heat has recorded is not looked for again.
func (a *withArchive) EndRun(ctx context.Context, outcome run.Outcome) error {
	entry, err := a.readEntry(ctx)
	sensitive := a.stored.Record.Sensitive
	if entry.Pending {
		// Whoever can edit the record in Heat must not get to read more by that.
		sensitive = slices.Concat(sensitive, wire.SensitiveOutputs(*entry.Config))
		// The run's signed URLs and sealed secrets go.
		entry.Config = new(a.inactive(softwareconfig.Restore(*entry.Config), entry.Config.Name))
		entry.Succeeded = outcome.Ending == run.Succeeded
	}
	entry.Pending = false
	entry.Result = outcome.Result
	if err == nil {
		err = channel.IgnoreGone(a.writeEntry(ctx, entry))
	}
	outputs := summaryValues(outcome.Result, sensitive, a.stored.Record.Run)
	if isForbidden(err) {
		a.noteOutcome(outcome, outputs)
	}
	if err != nil {
		return err
	}
	return a.writeOutcome(ctx, outcome, outputs)
}

// HideRun has nothing to do, as a run leaves the node's document when it ends.
func (a *withArchive) HideRun(context.Context) error { return nil }

// replaceEntry is for a change that runs nothing, and that Heat is given afterwards. A refresh reads only Heat, so that
// is told first that the archive may differ. The next apply then puts it right, even if the change has been taken back.
func (a *withArchive) replaceEntry(ctx context.Context, entry channel.Entry) error {
	before, err := a.readEntry(ctx)
	if err != nil {
		return err
	}
	if before.Config != nil {
		record := a.stored.Record
		record.Unfinished = true
		if err := a.writeRecord(ctx, record, a.stored.Values(), nil); err != nil {
			return err
		}
	}
	return a.writeEntry(ctx, entry)
}

func (a *withArchive) Skip(ctx context.Context, action string, change Change) error {
	if err := a.LoadResult(ctx); err != nil {
		return err
	}
	change.Record = a.recordAfterSkip(change.Record)
	change.Record.Archived = true
	derived := a.inactive(change.Content, change.Record.Name)
	entry, err := a.nextEntry(ctx, derived, change)
	if err != nil {
		return err
	}
	entry.Result = a.resultAfterSkip(action)
	fields := skipped(action, summaryValues(entry.Result, change.Record.Sensitive, nil))
	if !a.stored.Exists() {
		return a.createSkipped(ctx, entry, change, fields)
	}
	if err := a.replaceEntry(ctx, entry); err != nil {
		return err
	}
	return a.writeWithConfig(ctx, derived, change, fields)
}

// createSkipped writes Heat first, as the entry has to wait for Heat's id.
func (a *withArchive) createSkipped(ctx context.Context, entry channel.Entry, change Change, fields heat.Deployment) error {
	change.Record.Unfinished = true
	if err := a.writeWithConfig(ctx, *entry.Config, change, fields); err != nil {
		return err
	}
	if err := a.writeEntry(ctx, entry); err != nil {
		return err
	}
	record := a.stored.Record
	record.Unfinished = false
	return a.writeRecord(ctx, record, change.Values, nil)
}

func (a *withArchive) Amend(ctx context.Context, change Change) error {
	if err := a.LoadResult(ctx); err != nil {
		return err
	}
	before, err := a.readEntry(ctx)
	if err != nil {
		return err
	}
	entry, err := a.withContent(ctx, before, change)
	if err != nil {
		return err
	}
	entry.Actions = change.Record.Actions
	entry.FilesOwner = string(change.Record.FilesOwner)

	var outputs json.RawMessage
	result := a.stored.Result()
	if result != nil && !slices.Equal(change.Record.Sensitive, a.stored.Record.Sensitive) {
		entry.Result = result
		outputs = summaryValues(result, change.Record.Sensitive, a.stored.Record.Run)
	}
	sameEntry := entry.Config == before.Config && entry.FilesOwner == before.FilesOwner && slices.Equal(entry.Actions, before.Actions)
	if !sameEntry || outputs != nil {
		if err := a.replaceEntry(ctx, entry); err != nil {
			return err
		}
	}
	change.Record.Archived = true
	return a.writeRecord(ctx, change.Record, change.Values, outputs)
}

// withContent gives an entry the change's content if it has none, as after an import, or another, as after a kill.
func (a *withArchive) withContent(ctx context.Context, entry channel.Entry, change Change) (channel.Entry, error) {
	if entry.Pending {
		return entry, nil
	}
	if entry.Config != nil && softwareconfig.Restore(*entry.Config).Digest(nil, "") == change.Content.Digest(nil, "") {
		return entry, nil
	}
	return a.withPendingRunOr(ctx, entry, a.inactive(change.Content, change.Record.Name))
}

// withPendingRunOr gives an entry the run that the node's document has from before the archive, or else the config.
func (a *withArchive) withPendingRunOr(ctx context.Context, entry channel.Entry, inactive wire.Config) (channel.Entry, error) {
	entry.Config = &inactive
	if !a.stored.Pending() {
		return entry, nil
	}
	pending, err := a.archive.PendingRun(ctx, a.stored.Row)
	if pending != nil {
		entry.Config = pending
		entry.Pending = true
	}
	return entry, err
}

func (a *withArchive) Relabel(ctx context.Context, record Record) error {
	if !slices.Equal(record.Actions, a.stored.Record.Actions) {
		entry, err := a.readEntry(ctx)
		if err != nil {
			return err
		}
		entry.Actions = record.Actions
		if err := a.replaceEntry(ctx, entry); err != nil {
			return err
		}
	}
	return a.writeRecord(ctx, record, a.stored.Values(), nil)
}

func (a *withArchive) Remove(ctx context.Context) error {
	return a.remove(ctx, func(ctx context.Context) error { return a.archive.RemoveEntry(ctx, a.stored.Row) })
}
