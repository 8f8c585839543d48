package deployment

import (
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// begin brings Heat's record in line with the spec, and starts a run if one is due.
func (t *tracked) begin(ctx context.Context, spec Spec, wanted softwareconfig.Content) (err error) {
	next, wants := t.recordFor(spec, wanted), t.wanted(spec, wanted)
	t.sweepMailboxes(ctx, spec.Name)
	if t.Pending() {
		has := t.observed()
		if has.Undeliverable, err = t.isUndeliverable(ctx); err != nil {
			return err
		}
		if kind := Decide(has, wants).Kind; kind != Supersede && kind != Replace {
			return t.amend(ctx, &wanted, spec.InputValues, next)
		}
	}
	if err := t.endPreviousRun(ctx); err != nil {
		return err
	}
	has := t.observed()
	if Decide(has, wants).Kind == Replace {
		// Terraform plans this as a replacement. It gets here only if the create has taken the old deployment over,
		// as under create_before_destroy, so no DELETE runs and the deployment starts afresh.
		has = Observed{}
	} else if has.Rebuilt, err = t.findRebuild(ctx, spec, wants); err != nil {
		return err
	} else if has.Drifted, err = t.findDrift(ctx); err != nil {
		return err
	}
	step := Decide(has, wants)
	switch next.Before = t.history(); {
	case step.Kind == Nothing:
		return t.amend(ctx, &wanted, spec.InputValues, next)
	case step.Action == wire.ActionCreate:
		next.Before = history{Succeeded: next.Before.Succeeded}
	case has.Rebuilt:
		next.Before.InstallID = ""
	}
	if err := t.checkServer(ctx, spec, wanted); err != nil {
		return err
	}
	if step.Kind == Skip {
		return t.skip(ctx, step.Action, wanted, spec.InputValues, next)
	}
	next.Sensitive = wanted.SensitiveOutputs
	return t.start(ctx, step.Action, wanted, spec, next)
}

// recordFor returns the record with a spec's arguments in it.
func (t *tracked) recordFor(spec Spec, wanted softwareconfig.Content) record {
	next := t.record
	next.Name, next.SourceID, next.InstanceID, next.Group = spec.Name, spec.ConfigID, spec.InstanceID, spec.Group
	next.Actions, next.Triggers, next.SecretsVersion = spec.Actions, wire.Encode(spec.Triggers), spec.SecretsVersion
	next.Digest, next.Guards, next.Sensitive = wanted.Digest(spec.Triggers, spec.SecretsVersion), wanted.Guards(), wanted.StillSensitive(t.record.Sensitive)
	next.Archived = t.archive != nil
	extras := wanted.Extras()
	next.InlineDigest, next.Files, next.Watched = spec.InlineDigest, extras.Files, next.Watched || extras.Files != "" || extras.Check != ""
	if next.ComponentActions = nil; next.Watched && wanted.Group == wire.GroupComponent {
		next.ComponentActions = listed(wanted, nil)
	}
	return next
}

// endPreviousRun waits for a pending run that has started, and cancels one that has not.
func (t *tracked) endPreviousRun(ctx context.Context) error {
	if err := t.collect(ctx); err != nil || !t.Pending() {
		return err
	}
	if undeliverable, err := t.isUndeliverable(ctx); err != nil {
		return err
	} else if undeliverable {
		return t.cancel(ctx, "Withdrawn, as it could not be delivered")
	}
	if _, reportsStart := t.channel.(channel.Reporter); reportsStart && t.record.Run != nil {
		progress, err := t.channel.Progress(ctx, *t.record.Run)
		if err != nil {
			return err
		}
		if progress == nil {
			return t.cancel(ctx, "Withdrawn for a newer run")
		}
	}
	if err := t.follow(ctx, false); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return fmt.Errorf("the previous run used up the time, so the new one was not started: %w", t.failure(ctx))
	}
	return nil
}
