package fleet

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// MaxRunsAtOnce bounds a batch's runs in flight, since each is polled for.
	MaxRunsAtOnce = 25
	// requestsAtOnce bounds work that waits for no machine. It is Terraform's own default parallelism.
	requestsAtOnce = 10
)

// Pace is how fast a rollout goes, and when it gives up.
type Pace struct {
	BatchSize int
	Pause     time.Duration
	// MaxFailures is how many servers may fail without stopping the rollout.
	MaxFailures int
}

// Each does the work of count servers, in order and in batches, until too many have failed or ctx ends.
func (p Pace) Each(ctx context.Context, count int, work func(ctx context.Context, i int) (failed bool)) {
	tasks := make([]task, count)
	for i := range tasks {
		tasks[i] = func(ctx context.Context) bool { return work(ctx, i) }
	}
	(&pacer{Pace: p}).inBatches(ctx, tasks)
}

// task does one server's work, and reports whether that failed.
type task func(ctx context.Context) (failed bool)

// pacer starts tasks until too many have failed or ctx ends. It never cuts short a task that has begun.
type pacer struct {
	Pace
	failures atomic.Int64
	batches  int
}

func (p *pacer) stopped(ctx context.Context) bool {
	return ctx.Err() != nil || p.failures.Load() > int64(p.MaxFailures)
}

// inBatches starts each batch when the one before it has ended and the pause has passed.
func (p *pacer) inBatches(ctx context.Context, tasks []task) {
	left := len(tasks)
	for batch := range slices.Chunk(tasks, p.BatchSize) {
		if p.stopped(ctx) || p.batches > 0 && openstack.Sleep(ctx, p.Pause) != nil {
			return
		}
		p.batches++
		left -= len(batch)
		tflog.Info(ctx, "Starting a batch", map[string]any{"batch": p.batches, "servers": len(batch), "waiting": left, "failed": p.failures.Load()})
		p.together(ctx, batch, MaxRunsAtOnce)
	}
}

// together runs tasks, up to limit at a time. The first limit of them all start, however soon one fails.
func (p *pacer) together(ctx context.Context, tasks []task, limit int) {
	if p.stopped(ctx) {
		return
	}
	var running sync.WaitGroup
	slots := make(chan struct{}, limit)
	for i, work := range tasks {
		if slots <- struct{}{}; i >= limit && p.stopped(ctx) {
			break
		}
		running.Go(func() {
			if work(ctx) {
				p.failures.Add(1)
			}
			<-slots
		})
	}
	running.Wait()
}
