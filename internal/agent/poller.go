//go:build linux

package agent

import (
	"context"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	shortestInterval = 50 * time.Millisecond
	longestInterval  = 24 * time.Hour
)

// poller lets the main loop, the sender of results and the server of reads share the source, and records how each poll went.
type poller struct {
	recorder *activityRecorder

	mu       sync.Mutex
	source   source.Source
	settings *wire.Settings
	last     lastPoll
	// polled is closed when the next poll ends.
	polled chan struct{}
}

// lastPoll is what the latest poll found.
type lastPoll struct {
	reads []source.Run
	// isNode is false for a server in a stack, which is sent no reads.
	isNode bool
	err    error
}

// poll returns what it could fetch. The document is complete only if the error is nil.
func (p *poller) poll(ctx context.Context) (source.Document, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	document, err := p.source.Fetch(ctx)
	if ctx.Err() != nil {
		return source.Document{}, ctx.Err()
	}
	if err == nil || document.Settings != nil {
		p.settings = document.Settings
	}
	p.recorder.setProblem("poll", err)
	p.recorder.polled(p.source.Names(), p.settings, err == nil)
	if document.Transport != nil {
		p.recorder.setProblem("transport", p.source.Move(document.Transport))
	}
	p.last = lastPoll{isNode: p.settings != nil, err: err}
	for _, run := range document.Runs {
		if run.Delivery.Read != nil {
			p.last.reads = append(p.last.reads, run)
		}
	}
	if p.polled != nil {
		close(p.polled)
		p.polled = nil
	}
	return document, err
}

// latest waits for a poll in flight. It returns what that found, and a channel that closes after the next.
func (p *poller) latest() (lastPoll, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.polled == nil {
		p.polled = make(chan struct{})
	}
	return p.last, p.polled
}

// pollUnless polls, unless a poll has ended or is about to, which closes a channel from latest.
func (p *poller) pollUnless(ctx context.Context, polled <-chan struct{}) {
	if _, next := p.latest(); next == polled {
		_, _ = p.poll(ctx) // latest has the error
	}
}

func (p *poller) interval() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	interval := p.source.Interval()
	if p.settings != nil && p.settings.PollIntervalMillis > 0 {
		interval = time.Duration(min(p.settings.PollIntervalMillis, longestInterval.Milliseconds())) * time.Millisecond
	}
	return max(interval, shortestInterval)
}
