//go:build linux

package pace

import (
	"errors"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
)

func TestPollsAreFastOnlyBrieflyAfterARun(t *testing.T) {
	const interval = 3 * time.Second
	p := Polls{activeAt: time.Unix(0, 0)}
	polls := 0
	for quiet := time.Duration(0); quiet < time.Minute; polls++ {
		delay := p.Delay(p.activeAt.Add(quiet), interval)
		if (quiet <= time.Second && delay > 200*time.Millisecond) || (quiet > 4*time.Second && delay != interval) {
			t.Errorf("after %s the delay is %s", quiet, delay)
		}
		quiet += delay
	}
	if extra := polls - int(time.Minute/interval); extra > 12 {
		t.Errorf("fast polling costs %d polls", extra)
	}
	if got := p.Delay(p.activeAt.AddDate(5, 0, 0), interval); got != interval {
		t.Errorf("after years the delay is %s", got)
	}
}

func TestPollsSlowDownForABusyOrFailingServerButNotADistantOne(t *testing.T) {
	p := Polls{activeAt: time.Unix(0, 0)}
	down := errors.New("down")
	for _, step := range []struct {
		latency time.Duration
		err     error
		times   int
		want    time.Duration
	}{
		{200 * time.Millisecond, nil, 2, shortestPollDelay},
		{400 * time.Millisecond, nil, 1, 1600 * time.Millisecond},
		{0, down, 3, 800 * time.Millisecond},
		{0, down, 100, LongestRetry},
		{0, &web.StatusError{Code: 429, RetryAfter: 40 * time.Second}, 1, 50 * time.Second},
		{200 * time.Millisecond, nil, 1, shortestPollDelay},
	} {
		for range step.times {
			p.Observe(step.latency, step.err)
		}
		if got := p.Delay(p.activeAt, 3*time.Second); got != step.want {
			t.Errorf("after %+v the delay is %s", step, got)
		}
	}
}

func TestPollsStayQuickerForSomeMinutesAfterARun(t *testing.T) {
	const interval = 4 * time.Second
	var p Polls
	p.Ran(time.Unix(0, 0))
	for quiet, want := range map[time.Duration]time.Duration{0: shortestPollDelay, time.Minute: time.Second, 5 * time.Minute: interval} {
		if got := p.Delay(p.activeAt.Add(quiet), interval); got != want {
			t.Errorf("after %s the delay is %s, want %s", quiet, got, want)
		}
	}
	p.Observe(10*time.Millisecond, nil)
	p.Observe(110*time.Millisecond, nil)
	if got := p.Delay(p.activeAt.Add(time.Minute), interval); got != interval {
		t.Errorf("on a busy store the delay is %s", got)
	}
}

func TestAnAnnouncementFromBeforeTheStartIsIgnored(t *testing.T) {
	const interval = 3 * time.Second
	var p Polls
	now := time.Unix(0, 0)
	for range 2 {
		p.Heard(now, "old")
		if delay := p.Delay(now, interval); delay != interval {
			t.Fatalf("the delay is %s", delay)
		}
	}
}

func TestAnAnnouncementQuickensPollsOnceAndBriefly(t *testing.T) {
	const interval = 3 * time.Second
	var p Polls
	now := time.Unix(0, 0)
	for i, step := range []struct {
		after time.Duration
		soon  string
		want  time.Duration
	}{
		{0, "", interval}, {0, "a", shortestPollDelay}, {29 * time.Second, "", shortestPollDelay}, {time.Second, "a", interval}, {0, "b", shortestPollDelay},
	} {
		now = now.Add(step.after)
		if p.Heard(now, step.soon); p.Delay(now, interval) != step.want {
			t.Errorf("step %d: the delay is %s", i, p.Delay(now, interval))
		}
	}
}
