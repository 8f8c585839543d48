//go:build linux

package pace

import (
	"errors"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
)

func TestReadsAddNoPollToAnIdleAgent(t *testing.T) {
	for _, interval := range []time.Duration{50 * time.Millisecond, 3 * time.Second, 24 * time.Hour} {
		for _, err := range []error{nil, errors.New("down"), &web.StatusError{Code: 429, RetryAfter: time.Minute}} {
			var idle Polls
			for range 100 {
				idle.Observe(time.Millisecond, err)
				if pause, overdue := Jitter(idle.Delay(time.Now(), interval)), PollOverdue(interval, err); pause >= overdue {
					t.Fatalf("with the interval %s and the error %v, the loop pauses for %s, but a poll is overdue after %s", interval, err, pause, overdue)
				}
			}
		}
	}
}
