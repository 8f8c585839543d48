package fleet

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestLaterTurnsAreAnnouncedWhileThatHelps(t *testing.T) {
	for name, c := range map[string]struct {
		pace Pace
		work time.Duration
		want int
	}{
		"quick batches":   {Pace{BatchSize: 10}, 2 * time.Second, 90},
		"one by one":      {Pace{BatchSize: 1}, time.Second, 99},
		"one large batch": {Pace{BatchSize: 100}, 2 * time.Second, 75},
		"long runs":       {Pace{BatchSize: 10}, time.Minute, serversAhead},
		"long pauses":     {Pace{BatchSize: 10, Pause: time.Minute}, time.Second, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			var mutex sync.Mutex
			told, count := map[int]time.Time{}, 0
			const turns = 100
			announcer := newAnnouncer(t.Context(), c.pace, turns, func(_ context.Context, turn int) {
				mutex.Lock()
				told[turn], count = time.Now(), count+1
				mutex.Unlock()
			})
			c.pace.Each(t.Context(), turns, func(_ context.Context, turn int) bool {
				end := announcer.begin(turn)
				defer end()
				mutex.Lock()
				at, announced := told[turn]
				mutex.Unlock()
				if ahead := time.Since(at); announced && c.work < wire.SoonTime && (ahead < c.work || ahead > wire.SoonTime) {
					t.Errorf("%s: turn %d was announced %s ahead", name, turn, ahead)
				}
				time.Sleep(c.work)
				return false
			})
			announcer.stop()
			if count != c.want || len(told) != c.want {
				t.Errorf("%s: %d announcements of %d turns, want %d", name, count, len(told), c.want)
			}
		})
	}
}
