package run

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
)

// Silence is WhySilent.
func (s Server) Silence(ctx context.Context, _ channel.Reporter) string { return s.WhySilent(ctx) }

// Listed is Visible.
func (r *Run) Listed(ctx context.Context) (bool, error) { return r.Visible(ctx) }

// KeepListed is KeepVisible.
func (r *Run) KeepListed(ctx context.Context) error { return r.KeepVisible(ctx) }
