package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// excuse cancels a run whose machine is gone. If the run has started after all, that is its outcome.
func (f *follower) excuse(ctx context.Context) error {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	started, err := f.cancel(ctx, Cancelled, func(*wire.Progress) string { return f.gone })
	if err != nil || started {
		return err
	}
	return ErrMachineGone
}

// timeOut cancels a run whose time has run out. waitErr is what ended the wait.
func (f *follower) timeOut(ctx context.Context, waitErr error) error {
	deadline, _ := ctx.Deadline()
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	explain := func(latest *wire.Progress) string {
		return f.timeoutReason(ctx, deadline.Sub(f.Since), cmp.Or(latest, f.progress), waitErr)
	}
	if _, err := f.cancel(ctx, TimedOut, explain); err != nil {
		return fmt.Errorf("%s\n\nThe run could not be cancelled, and may go on: %w", explain(nil), err)
	}
	return nil
}

// timeoutReason says how far a run got.
func (f *follower) timeoutReason(ctx context.Context, waited time.Duration, progress *wire.Progress, waitErr error) string {
	reason := fmt.Sprintf("Timed out after %s", waited.Round(time.Second))
	switch {
	case progress != nil:
		reason += fmt.Sprintf(". The run started at %s on host %q, and had not ended.", progress.StartedAt.UTC().Format(time.RFC3339), progress.Hostname)
		tail := f.tail(progress.Tail)
		if tail != "" {
			reason += " It last printed:\n" + terminal.Indent(tail)
		} else {
			reason += " It had printed nothing."
		}
	case !f.Channel.Abilities().Reports || f.Mailbox == nil:
		reason += ": no signal came. The stock agent does not report a start, so the run may or may not have begun. " +
			"Check that the server's agent runs, has a hook for the config's group, and can reach the object store."
	default:
		reason += ": the node never picked the run up. " + f.WhySilent(ctx)
	}
	if troubled, ok := errors.AsType[*openstack.TroubledWaitError](waitErr); ok {
		reason += "\n\nThe last look for its result failed: " + troubled.LastFault.Error()
	}
	return reason
}
