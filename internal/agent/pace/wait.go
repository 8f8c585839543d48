//go:build linux

package pace

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
)

const (
	firstRetry = 200 * time.Millisecond
	// LongestRetry is the usual limit of RetryDelay.
	LongestRetry = 15 * time.Second
)

// RetryDelay doubles with each failure up to a limit, and is never shorter than the server asked for.
func RetryDelay(failures int, limit time.Duration, err error) time.Duration {
	asked := web.RetryAfter(err) * 5 / 4 // so that jitter does not take it below
	return max(min(firstRetry<<min(failures-1, 20), limit), asked)
}

// Jitter spreads a delay by a fifth either way.
func Jitter(delay time.Duration) time.Duration {
	return time.Duration(float64(delay) * (0.8 + 0.4*rand.Float64()))
}

// Sleep returns after the delay, or when ctx ends.
func Sleep(ctx context.Context, delay time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(delay):
	}
}

// Wake ends the wait of a goroutine that listens to a channel with room for one value. It never blocks.
func Wake(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
