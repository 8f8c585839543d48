//go:build linux

package agent

import (
	"context"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	progressInterval = 2 * time.Second
	progressTimeout  = 5 * time.Second
)

// sendProgress reports a run's start to address, and then its output as it changes. The returned function waits for
// a request in flight, which could otherwise land after the result and leave an object that nobody removes.
func (a *agent) sendProgress(ctx context.Context, address string, startedAt time.Time, output *capture) (stop func()) {
	if address == "" {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var sender sync.WaitGroup
	sender.Go(func() {
		var accepted wire.Progress
		for more := true; more; more = sleep(ctx, jitter(progressInterval)) {
			progress := wire.Progress{StartedAt: startedAt, Hostname: hostname(), Tail: output.tail()}
			if progress != accepted && a.client.PutJSON(context.WithoutCancel(ctx), address, progress, progressTimeout) == nil {
				accepted = progress
			}
		}
	})
	return func() {
		cancel()
		sender.Wait()
	}
}
