package run

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
)

func (s Server) publish(ctx context.Context) error {
	if publisher, ok := s.Channel.(channel.Publisher); ok {
		return publisher.Publish(ctx)
	}
	return nil
}

// Unpublish takes ended runs out of the server's sight. If that fails, the agent's journal keeps them from running again.
func (s Server) Unpublish(ctx context.Context) {
	LogFailure(ctx, "take the run out of the node's document", channel.IgnoreGone(s.publish(ctx)))
}

// Listed reports whether the server can see the run.
func (r *Run) Listed(ctx context.Context) (bool, error) {
	if publisher, ok := r.Channel.(channel.Publisher); ok {
		return publisher.Lists(ctx, r.ID)
	}
	return true, nil
}

// KeepListed publishes a pending run again if another pipeline's late write has dropped it from the node's document.
func (r *Run) KeepListed(ctx context.Context) error {
	if listed, err := r.Listed(ctx); err != nil || listed {
		return err
	}
	if err := r.Record.Reload(ctx); err != nil || !r.Record.Pending() {
		return err
	}
	err := r.publish(ctx)
	if errors.Is(err, channel.ErrGone) {
		return r.end(ctx, Outcome{Reason: "The node was destroyed before the run had ended"})
	}
	return err
}

// LogFailure is for a clean-up whose failure fails no run.
func LogFailure(ctx context.Context, what string, err error) {
	if err != nil {
		tflog.Warn(ctx, "Could not "+what, map[string]any{"error": err.Error()})
	}
}
