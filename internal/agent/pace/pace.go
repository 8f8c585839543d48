//go:build linux

// Package pace decides how long the agent waits: between polls, and before it tries something again.
package pace

import (
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	shortestPollDelay = 150 * time.Millisecond
	// latencyFactor times the rise in a poll's latency is the least pause before the next, so that many agents that
	// finish together do not overload the server.
	latencyFactor = 8
	// People change things in bursts, so for burstTime after a run the agent polls burstFactor times as often as when idle.
	burstTime   = 5 * time.Minute
	burstFactor = 4
	// burstLatencyFactor ends that much sooner on a store that slows, as a whole fleet may just have had a run.
	burstLatencyFactor = 30
)

// Polls decides how long to wait between polls.
type Polls struct {
	// activeAt is the agent's start or the end of its last run, soon after which another run is likely.
	activeAt time.Time
	hasRun   bool
	// soon is the document's latest announcement, which holds until soonUntil.
	soon          string
	soonUntil     time.Time
	hasDocument   bool
	latency, best time.Duration
	failures      int
	lastErr       error
}

// NewPolls returns the pace of an agent that starts now.
func NewPolls(now time.Time) *Polls { return &Polls{activeAt: now} }

// Observe takes how a poll went.
func (p *Polls) Observe(latency time.Duration, err error) {
	p.lastErr = err
	if err != nil {
		p.failures++
		return
	}
	if p.best == 0 || latency < p.best {
		p.best = latency
	}
	p.latency = latency
	p.failures = 0
}

// Ran takes the end of a run, which is also the end of its announcement.
func (p *Polls) Ran(now time.Time) {
	p.activeAt = now
	p.hasRun = true
	p.soonUntil = now
}

// Heard takes the document's announcement of a run. One stays there after its run, so that of the first document is no news.
func (p *Polls) Heard(now time.Time, soon string) {
	if soon != "" && soon != p.soon {
		p.soon = soon
		if p.hasDocument {
			p.soonUntil = now.Add(wire.SoonTime)
		}
	}
	p.hasDocument = true
}

// Delay grows with the square of the quiet time: 0.15 s at first, 0.2 s after a second, 3 s after four.
func (p *Polls) Delay(now time.Time, interval time.Duration) time.Duration {
	if p.failures > 0 {
		return RetryDelay(p.failures, max(interval, LongestRetry), p.lastErr)
	}
	quiet := min(now.Sub(p.activeAt), time.Hour).Seconds()
	decayed := time.Duration(quiet * quiet / 5 * float64(time.Second))
	if p.hasRun && quiet < burstTime.Seconds() {
		decayed = min(decayed, interval/burstFactor+burstLatencyFactor*(p.latency-p.best))
	}
	if now.Before(p.soonUntil) {
		decayed = shortestPollDelay
	}
	return min(interval, max(shortestPollDelay, decayed, latencyFactor*(p.latency-p.best)))
}

// PollOverdue is longer than any pause that an idle agent makes after a poll that ended with err.
func PollOverdue(interval time.Duration, err error) time.Duration {
	if err != nil {
		const manyFailures = 20
		interval = RetryDelay(manyFailures, max(interval, LongestRetry), err)
	}
	return interval*5/4 + 500*time.Millisecond
}

// CommandPoll is how long the server of commands waits for another's poll. quiet is the time since the latest command.
func CommandPoll(interval, quiet time.Duration, err error) time.Duration {
	if err != nil || quiet > burstTime {
		return PollOverdue(interval, err)
	}
	return Jitter(min(interval, max(shortestPollDelay, interval/burstFactor)))
}
