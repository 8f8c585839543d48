package fleet

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// serversAhead is about how many servers a quick rollout gets through in one idle poll.
	serversAhead = 30
	// announcementsAtOnce leaves the store to the runs.
	announcementsAtOnce = 4
)

// toAnnounce returns the end of the turns to announce as one begins: those that come before the announcement has worn
// off, at the speed of the latest turn.
func (p Pace) toAnnounce(turn int, latest time.Duration) (end int) {
	batches := int(wire.SoonTime / max(latest+p.Pause, time.Second))
	return turn + 1 + min(serversAhead, batches*p.atOnce())
}

func (p Pace) atOnce() int { return min(p.BatchSize, MaxRunsAtOnce) }

// announcing returns tasks that also tell later servers that their turn is coming. Call stop when the tasks have ended.
func (p Pace) announcing(ctx context.Context, tasks []task, announce func(ctx context.Context, turn int)) (wrapped []task, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	slots := semaphore.NewWeighted(announcementsAtOnce)
	var announcements sync.WaitGroup
	var mutex sync.Mutex
	var latest time.Duration
	next := p.atOnce() // the first turns begin at once
	for turn, work := range tasks {
		wrapped = append(wrapped, func(taskCtx context.Context) bool {
			mutex.Lock()
			for next = max(next, (turn/p.atOnce()+1)*p.atOnce()); next < min(p.toAnnounce(turn, latest), len(tasks)); next++ {
				later := next
				announcements.Go(func() {
					if slots.Acquire(ctx, 1) == nil {
						defer slots.Release(1)
						announce(ctx, later)
					}
				})
			}
			mutex.Unlock()
			defer func(began time.Time) {
				mutex.Lock()
				defer mutex.Unlock()
				latest = time.Since(began)
			}(time.Now())
			return work(taskCtx)
		})
	}
	return wrapped, func() {
		cancel()
		announcements.Wait()
	}
}
