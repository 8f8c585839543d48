//go:build linux

package agent

import (
	"errors"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
)

func TestReadsAddNoPollToAnIdleAgent(t *testing.T) {
	for _, interval := range []time.Duration{shortestInterval, 3 * time.Second, longestInterval} {
		for _, err := range []error{nil, errors.New("down"), &web.StatusError{Code: 429, RetryAfter: time.Minute}} {
			var idle pace
			for range 100 {
				idle.observe(time.Millisecond, err)
				if pause, overdue := jitter(idle.delay(time.Now(), interval)), pollOverdue(interval, err); pause >= overdue {
					t.Fatalf("with the interval %s and the error %v, the loop pauses for %s, but a poll is overdue after %s", interval, err, pause, overdue)
				}
			}
		}
	}
}
