package fleet

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

const never = -1

// startTimes paces tasks on a fake clock, and returns the second in which each began. A negative length fails.
func startTimes(t *testing.T, pace Pace, interruptAt int, lengths ...int) (starts []int) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if interruptAt != never {
			time.AfterFunc(time.Duration(interruptAt)*time.Second, cancel)
		}
		begin := time.Now()
		starts = slices.Repeat([]int{never}, len(lengths))
		pace.Each(ctx, len(lengths), func(_ context.Context, i int) bool {
			starts[i] = int(time.Since(begin).Seconds())
			time.Sleep(time.Duration(max(lengths[i], -lengths[i])) * time.Second)
			return lengths[i] < 0
		})
		if idle := int(time.Since(begin).Seconds()) - slices.Max(starts); idle >= 60 {
			t.Errorf("the rollout ended %d s after its last start", idle)
		}
	})
	return starts
}

func TestPace(t *testing.T) {
	full := slices.Repeat([]int{5}, MaxRunsAtOnce-1)
	atOnce := make([]int, MaxRunsAtOnce)
	for name, c := range map[string]struct {
		pace            Pace
		interruptAt     int
		lengths, starts []int
	}{
		"a batch waits for the slowest":      {Pace{2, 0, 0}, never, []int{1, 5, 1, 1, 1}, []int{0, 0, 5, 5, 6}},
		"pauses come only between batches":   {Pace{1, time.Minute, 0}, never, []int{1, 1}, []int{0, 61}},
		"a failure lets its batch finish":    {Pace{2, time.Minute, 0}, never, []int{-1, 5, 1}, []int{0, 0, never}},
		"failures add up over batches":       {Pace{1, 0, 1}, never, []int{-1, 1, -1, 1}, []int{0, 1, 2, never}},
		"an interrupt ends a pause":          {Pace{1, time.Hour, 0}, 5, []int{1, 1}, []int{0, never}},
		"a large batch waits for free slots": {Pace{100, 0, 0}, never, slices.Concat(full, []int{1, 1, 1}), slices.Concat(atOnce, []int{1, 2})},
		"a large batch stops halfway":        {Pace{100, 0, 0}, never, slices.Concat(full, []int{-1, 1}), slices.Concat(atOnce, []int{never})},
	} {
		t.Run(name, func(t *testing.T) {
			if got := startTimes(t, c.pace, c.interruptAt, c.lengths...); !slices.Equal(got, c.starts) {
				t.Errorf("started at %v, want %v", got, c.starts)
			}
		})
	}
}
