package run

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// cancelTime is how long an agent has to stop a run and say so.
const cancelTime = 12 * time.Second

// Cancel stops a pending run, and records it as cancelled unless it has ended by itself meanwhile.
func (r *Run) Cancel(ctx context.Context, reason string) error {
	_, err := r.cancel(ctx, Cancelled, func(*wire.Progress) string { return reason })
	return err
}

// cancel reports whether the run had started. explain gets its latest progress, if it had.
func (r *Run) cancel(ctx context.Context, ending Ending, explain func(*wire.Progress) string) (started bool, err error) {
	if r.Mailbox == nil {
		return false, r.end(ctx, Outcome{Ending: ending, Reason: explain(nil)})
	}
	r.cancelled = true
	if err := r.Channel.Cancel(ctx, *r.Mailbox); err != nil {
		return false, err
	}
	// A run that starts this very moment has no progress yet. The cancellation then stays, and stops it.
	progress, err := r.Channel.Progress(ctx, *r.Mailbox)
	if err != nil {
		return false, err
	}
	outcome := Outcome{Ending: ending, Reason: explain(progress)}
	var result *wire.Result
	patience, cancel := context.WithTimeout(ctx, cancelTime)
	defer cancel()
	_ = openstack.Wait(patience, func(ctx context.Context) (done bool, err error) {
		result, err = r.Channel.Result(ctx, *r.Mailbox)
		return result != nil || progress == nil, err
	})
	switch {
	case result != nil && result.Outcome != wire.Cancelled && result.Outcome != wire.TimedOut:
		return true, r.accept(ctx, *result)
	case progress != nil && result == nil:
		outcome.Reason += "\n\nThe run was cancelled, but the agent has not confirmed that."
		outcome.unconfirmed = history.Unknown
	case progress != nil:
		outcome.Reason += "\n\nThe run was cancelled on the machine."
		outcome.Result = new(r.showLastLines(ctx, *result).Fit())
	case result == nil && r.Channel.Abilities().Reports:
		outcome.unconfirmed = history.NotStarted
	case result == nil: // the stock agent does not report a start
		outcome.unconfirmed = history.Unknown
	}
	return progress != nil, r.end(ctx, outcome)
}
