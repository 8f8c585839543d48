package tf

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
)

// PlainTimeout bounds the operations that wait for no machine, and so have no timeouts block.
const PlainTimeout = 20 * time.Minute

// TimeoutReader gives one of the timeouts block's values, as model.Timeouts.Create does.
type TimeoutReader func(ctx context.Context, fallback time.Duration) (time.Duration, diag.Diagnostics)

// WithTimeout bounds a context by a value of the timeouts block, or by fallback if the user gave none.
func WithTimeout(ctx context.Context, read TimeoutReader, fallback time.Duration, diags *diag.Diagnostics) (context.Context, context.CancelFunc) {
	limit, problems := read(ctx, fallback)
	diags.Append(problems...)
	return context.WithTimeout(ctx, limit)
}
