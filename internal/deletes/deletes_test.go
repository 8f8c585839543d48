package deletes

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

func TestCreateAfter(t *testing.T) {
	taken, refused := &openstack.ExistsError{Kind: "stack", Name: "app"}, errors.New("refused")
	type deletion struct {
		start, takes time.Duration
		freesName    bool
	}
	for name, c := range map[string]struct {
		deletes   []deletion
		whileHeld error
		want      error
		wantCalls int
	}{
		"no delete":                 {nil, taken, taken, 1},
		"another error":             {[]deletion{{time.Second, time.Second, true}}, refused, refused, 1},
		"a slow delete":             {[]deletion{{time.Second, 10 * time.Minute, true}}, taken, nil, 2},
		"a delete behind another":   {[]deletion{{time.Second, time.Minute, false}, {62 * time.Second, time.Minute, true}}, taken, nil, 3},
		"a delete of another name":  {[]deletion{{time.Second, time.Minute, false}}, taken, taken, 2},
		"a delete that begins late": {[]deletion{{2 * startWait, time.Second, true}}, taken, taken, 1},
		"a delete past the context": {[]deletion{{time.Second, 2 * time.Hour, true}}, taken, taken, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var deletes Counter
				var free atomic.Bool
				var running sync.WaitGroup
				defer running.Wait()
				for _, d := range c.deletes {
					running.Go(func() {
						time.Sleep(d.start)
						defer deletes.Begin()()
						time.Sleep(d.takes)
						free.Store(d.freesName)
					})
				}
				ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
				defer cancel()
				calls := 0
				err := deletes.CreateAfter(ctx, func() error {
					if calls++; free.Load() {
						return nil
					}
					return c.whileHeld
				})
				if !errors.Is(err, c.want) || calls != c.wantCalls {
					t.Fatalf("got %v after %d calls, want %v after %d", err, calls, c.want, c.wantCalls)
				}
			})
		})
	}
}
