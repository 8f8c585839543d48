package run

import (
	"context"
	"errors"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
)

// Unpublish takes a run that something else has ended out of the server's sight. If that fails, the agent's journal
// keeps it from running again.
func (s Server) Unpublish(ctx context.Context) {
	LogFailure(ctx, "take the run out of the node's document", channel.IgnoreGone(s.Channel.Publish(ctx)))
}

// Withdraw is Unpublish for a run whose end this process has stored.
func (r *Run) Withdraw(ctx context.Context) {
	LogFailure(ctx, "take the run out of the node's document", channel.IgnoreGone(r.Channel.Withdraw(ctx, r.ID)))
}

// Visible reports whether the server can see the run.
func (r *Run) Visible(ctx context.Context) (bool, error) { return r.Channel.Shows(ctx, r.ID) }

// KeepVisible publishes a pending run again if the node's document lacks it, as it does after an apply was killed.
func (r *Run) KeepVisible(ctx context.Context) error {
	visible, err := r.Visible(ctx)
	if err != nil || visible {
		return err
	}
	if err := r.Record.Reload(ctx); err != nil {
		return err
	}
	if !r.Record.Pending() {
		return nil
	}
	err = r.Channel.Publish(ctx)
	if errors.Is(err, channel.ErrGone) {
		return r.end(ctx, Outcome{Reason: "The node was destroyed before the run had ended"})
	}
	return err
}

// LogFailure is for a clean-up whose failure fails no run.
func LogFailure(ctx context.Context, what string, err error) {
	if err != nil {
		logging.Warn(ctx, "Could not "+what, map[string]any{"error": err.Error()})
	}
}
