package fleet

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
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
	(&pacer{Pace: p}).inBatches(ctx, count, func(ctx context.Context, i int, _ func()) bool { return work(ctx, i) })
}

func (p Pace) atOnce() int { return min(p.BatchSize, MaxRunsAtOnce) }

// task does the work of the server at an index, and reports whether that failed. It has its place until it returns,
// or calls givePlaceUp.
type task func(ctx context.Context, i int, givePlaceUp func()) (failed bool)

// pacer starts tasks until too many have failed, it is halted or ctx ends. It never cuts short a task that has begun.
type pacer struct {
	Pace
	failures atomic.Int64
	halted   atomic.Bool
	batches  int
	// tasks has those that have not returned, whether or not they still have a place.
	tasks sync.WaitGroup
}

func (p *pacer) stopped(ctx context.Context) bool {
	return ctx.Err() != nil || p.halted.Load() || p.failures.Load() > int64(p.MaxFailures)
}

// inBatches starts each batch when the one before it has left its places and the pause has passed. It returns after all tasks have.
func (p *pacer) inBatches(ctx context.Context, count int, work task) {
	defer p.tasks.Wait()
	for first := 0; first < count; first += p.BatchSize {
		if p.stopped(ctx) {
			return
		}
		if p.batches > 0 {
			if err := openstack.Sleep(ctx, p.Pause); err != nil {
				return
			}
		}
		p.batches++
		size := min(p.BatchSize, count-first)
		logging.Info(ctx, "Starting a batch", map[string]any{"batch": p.batches, "servers": size, "waiting": count - first - size, "failed": p.failures.Load()})
		p.together(ctx, size, MaxRunsAtOnce, func(ctx context.Context, i int, givePlaceUp func()) bool {
			return work(ctx, first+i, givePlaceUp)
		})
	}
}

// together runs count tasks, up to limit at a time. The first limit of them all start, however soon one fails.
// It returns when none has a place any more.
func (p *pacer) together(ctx context.Context, count, limit int, work task) {
	if p.stopped(ctx) {
		return
	}
	var places sync.WaitGroup
	slots := make(chan struct{}, limit)
	for i := range count {
		slots <- struct{}{}
		if i >= limit && p.stopped(ctx) {
			break
		}
		places.Add(1)
		givePlaceUp := sync.OnceFunc(func() {
			<-slots
			places.Done()
		})
		p.tasks.Go(func() {
			defer givePlaceUp()
			failed := work(ctx, i, givePlaceUp)
			if failed {
				p.failures.Add(1)
			}
		})
	}
	places.Wait()
}

// forEach is for work that waits for no machine. The first error ends it.
func forEach(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(requestsAtOnce)
	for i := range count {
		workers.Go(func() error { return work(ctx, i) })
	}
	return workers.Wait()
}
