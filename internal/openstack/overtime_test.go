package openstack

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestOvertimesDoNotAddUp(t *testing.T) {
	for name, nested := range map[string]bool{"one in another": true, "one after another": false} {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			start := time.Now()
			for range 5 {
				extended, stop := Overtime(ctx)
				defer stop()
				if <-extended.Done(); nested {
					ctx = extended
				}
			}
			if late := time.Since(start) - time.Minute; late <= overtimeLimit || late >= 30*time.Second {
				t.Errorf("%s: the last overtime ended %s after the deadline", name, late)
			}
			if nested {
				full, stop := FullOvertime(ctx)
				defer stop()
				start = time.Now()
				if <-full.Done(); time.Since(start) != overtimeLimit {
					t.Errorf("a full overtime lasted %s", time.Since(start))
				}
			}
		})
	}
}
