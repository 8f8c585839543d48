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

// announcer tells later servers that their turn is coming, so that they poll faster. Turns are numbered from 0.
type announcer struct {
	pace  Pace
	turns int
	// send makes an announcement in the background, and stop ends all of those.
	send func(turn int)
	stop func()

	mutex sync.Mutex
	// next is the first turn that has neither begun nor been announced.
	next int
	// latest is how long the latest turn took.
	latest time.Duration
}

func newAnnouncer(ctx context.Context, pace Pace, turns int, announce func(ctx context.Context, turn int)) *announcer {
	ctx, cancel := context.WithCancel(ctx)
	slots := semaphore.NewWeighted(announcementsAtOnce)
	var sending sync.WaitGroup
	send := func(turn int) {
		sending.Go(func() {
			if err := slots.Acquire(ctx, 1); err != nil {
				return
			}
			defer slots.Release(1)
			announce(ctx, turn)
		})
	}
	stop := func() {
		cancel()
		sending.Wait()
	}
	return &announcer{pace: pace, turns: turns, send: send, stop: stop}
}

// begin announces the turns that follow this one closely enough. Call end when the turn is over.
func (a *announcer) begin(turn int) (end func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	atOnce := a.pace.atOnce()
	afterThisWave := (turn/atOnce + 1) * atOnce // the turns before it begin now, and need no telling
	a.next = max(a.next, afterThisWave)
	last := min(turn+a.reach(), a.turns-1)
	for a.next <= last {
		a.send(a.next)
		a.next++
	}

	began := time.Now()
	return func() {
		a.mutex.Lock()
		defer a.mutex.Unlock()
		a.latest = time.Since(began)
	}
}

// reach is how many turns will begin before an announcement has worn off, at the speed of the latest turn.
func (a *announcer) reach() int {
	batchTime := max(a.latest+a.pace.Pause, time.Second)
	batches := int(wire.SoonTime / batchTime)
	return min(serversAhead, batches*a.pace.atOnce())
}
