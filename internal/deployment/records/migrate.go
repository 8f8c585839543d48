package records

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
)

// Migrate copies a deployment that 0.2.0 kept in Heat alone to the archive, so that it can be trusted from now on.
// It takes Heat's word only once: an entry that exists is never replaced here.
func (a *withArchive) Migrate(ctx context.Context) error {
	if a.stored.Record.Archived || a.stored.External {
		return nil
	}
	old, err := a.archive.PredatesArchive(ctx)
	if err != nil || !old {
		return channel.IgnoreGone(err)
	}
	err = a.copyFromHeat(ctx)
	if isForbidden(err) { // a plan may have read-only credentials
		return nil
	}
	return err
}

func (a *withArchive) copyFromHeat(ctx context.Context) error {
	record := a.stored.Record
	entry, err := a.readEntry(ctx)
	if err != nil {
		return err
	}
	if entry.Config == nil {
		content, err := a.content(ctx)
		if err != nil {
			return err
		}
		entry.Actions = record.Actions
		entry, err = a.withPendingRunOr(ctx, entry, a.inactive(content, record.Name))
		if err != nil {
			return err
		}
		if err := a.writeEntry(ctx, entry); err != nil {
			return err
		}
	}
	record.Archived = true
	return a.writeRecord(ctx, record, a.stored.Values(), nil)
}
