//go:build linux

package agent

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	shortestPollDelay = 150 * time.Millisecond
	firstRetry        = 200 * time.Millisecond
	longestRetry      = 15 * time.Second
	// latencyFactor times the rise in a poll's latency is the least pause before the next, so that many agents that
	// finish together do not overload the server.
	latencyFactor = 8
	// People change things in bursts, so for burstTime after a run the agent polls burstFactor times as often as when idle.
	burstTime   = 5 * time.Minute
	burstFactor = 4
	// burstLatencyFactor ends that much sooner on a store that slows, as a whole fleet may just have had a run.
	burstLatencyFactor = 30
	// soonDelay is the pause while a run is announced.
	soonDelay = 400 * time.Millisecond
)

// pace decides how long to wait between polls.
type pace struct {
	// activeAt is the agent's start or the end of its last run, soon after which another run is likely.
	activeAt time.Time
	hasRun   bool
	// soon is the document's latest announcement, which holds until soonUntil.
	soon          string
	soonUntil     time.Time
	latency, best time.Duration
	failures      int
	lastErr       error
}

func (p *pace) observe(latency time.Duration, err error) {
	if p.lastErr = err; err != nil {
		p.failures++
		return
	}
	if p.best == 0 || latency < p.best {
		p.best = latency
	}
	p.latency, p.failures = latency, 0
}

func (p *pace) ran(now time.Time) { p.activeAt, p.hasRun, p.soonUntil = now, true, time.Time{} }

func (p *pace) heard(now time.Time, soon string) {
	if soon != "" && soon != p.soon {
		p.soon, p.soonUntil = soon, now.Add(wire.SoonTime)
	}
}

// delay grows with the square of the quiet time: 0.15 s at first, 0.2 s after a second, 3 s after four.
func (p *pace) delay(now time.Time, interval time.Duration) time.Duration {
	if p.failures > 0 {
		return retryDelay(p.failures, max(interval, longestRetry), p.lastErr)
	}
	quiet := min(now.Sub(p.activeAt), time.Hour).Seconds()
	decayed := time.Duration(quiet * quiet / 5 * float64(time.Second))
	if p.hasRun && quiet < burstTime.Seconds() {
		decayed = min(decayed, interval/burstFactor+burstLatencyFactor*(p.latency-p.best))
	}
	if now.Before(p.soonUntil) {
		decayed = min(decayed, soonDelay)
	}
	return min(interval, max(shortestPollDelay, decayed, latencyFactor*(p.latency-p.best)))
}

// retryDelay doubles with each failure up to a limit, and is never shorter than the server asked for.
func retryDelay(failures int, limit time.Duration, err error) time.Duration {
	asked := web.RetryAfter(err) * 5 / 4 // so that jitter does not take it below
	return max(min(firstRetry<<min(failures-1, 20), limit), asked)
}

// jitter spreads a delay by a fifth either way.
func jitter(delay time.Duration) time.Duration {
	return time.Duration(float64(delay) * (0.8 + 0.4*rand.Float64()))
}

// sleep reports whether the whole delay passed before ctx ended.
func sleep(ctx context.Context, delay time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(delay):
		return true
	}
}

func notify(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
