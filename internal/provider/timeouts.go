package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// plainTimeout bounds the operations that wait for no machine, and so have no timeouts block.
const plainTimeout = 20 * time.Minute

// timeoutReader gives one of the timeouts block's values, as model.Timeouts.Create does.
type timeoutReader func(ctx context.Context, fallback time.Duration) (time.Duration, diag.Diagnostics)

func withTimeout(ctx context.Context, read timeoutReader, fallback time.Duration, diags *diag.Diagnostics) (context.Context, context.CancelFunc) {
	limit, problems := read(ctx, fallback)
	diags.Append(problems...)
	return context.WithTimeout(ctx, limit)
}
