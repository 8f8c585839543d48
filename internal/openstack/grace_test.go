package openstack

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestGracesDoNotAddUp(t *testing.T) {
	for name, nested := range map[string]bool{"one in another": true, "one after another": false} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			start := time.Now()
			for range 5 {
				graceful, stop := Grace(ctx)
				defer stop()
				if <-graceful.Done(); nested {
					ctx = graceful
				}
			}
			if late := time.Since(start) - time.Minute; late <= graceTime || late >= 30*time.Second {
				t.Errorf("%s: the last grace ended %s after the deadline", name, late)
			}
			if nested {
				full, stop := FullGrace(ctx)
				defer stop()
				start = time.Now()
				if <-full.Done(); time.Since(start) != graceTime {
					t.Errorf("a full grace lasted %s", time.Since(start))
				}
			}
		})
	}
}
