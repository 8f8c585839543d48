//go:build linux

// Package poll lets the main loop, the sender of results and the server of reads share one source of documents.
package poll

import (
	"context"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	shortestInterval = 50 * time.Millisecond
	longestInterval  = 24 * time.Hour
)

// Poller makes one poll at a time, and records how each went. It is safe for concurrent use.
type Poller struct {
	recorder *activity.Recorder
	heard    func(wire.Settings)

	mu       sync.Mutex
	source   source.Source
	settings *wire.Settings
	latest   Found
	// polled is closed when the next poll ends.
	polled chan struct{}
}

// Found is what a poll found.
type Found struct {
	Reads    []source.Run
	Commands []source.Run
	// IsNode is false for a server in a stack, which is sent no reads.
	IsNode bool
	Err    error
}

// New returns a Poller that has not polled. It calls heard with the settings of each document, whoever has polled.
func New(from source.Source, recorder *activity.Recorder, heard func(wire.Settings)) *Poller {
	return &Poller{source: from, recorder: recorder, heard: heard, polled: make(chan struct{})}
}

// Poll returns what it could fetch. The document is complete only if the error is nil.
func (p *Poller) Poll(ctx context.Context) (source.Document, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	document, err := p.source.Fetch(ctx)
	if ctx.Err() != nil {
		return source.Document{}, ctx.Err()
	}
	if err == nil || document.Settings != nil {
		p.settings = document.Settings
	}
	if document.Settings != nil {
		p.heard(*document.Settings)
	}
	p.recorder.SetProblem("poll", err)
	p.recorder.Polled(p.source.Names(), p.settings, err == nil)
	if document.Transport != nil {
		moveErr := p.source.Move(document.Transport)
		p.recorder.SetProblem("transport", moveErr)
	}
	p.latest = Found{IsNode: p.settings != nil, Err: err}
	for _, run := range document.Runs {
		if run.Delivery.Read != nil {
			p.latest.Reads = append(p.latest.Reads, run)
		}
		if run.IsCommand() {
			p.latest.Commands = append(p.latest.Commands, run)
		}
	}
	close(p.polled)
	p.polled = make(chan struct{})
	return document, err
}

// Latest waits for a poll in flight. It returns what that found, and a channel that closes after the next.
func (p *Poller) Latest() (Found, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.latest, p.polled
}

// PollUnless polls, unless another poll has closed a channel from Latest or is about to.
func (p *Poller) PollUnless(ctx context.Context, polled <-chan struct{}) {
	_, next := p.Latest()
	if next == polled {
		_, _ = p.Poll(ctx) // Latest has the error
	}
}

// Interval is the time between the polls of an idle agent.
func (p *Poller) Interval() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	interval := p.source.Interval()
	if p.settings != nil && p.settings.PollIntervalMillis > 0 {
		interval = time.Duration(min(p.settings.PollIntervalMillis, longestInterval.Milliseconds())) * time.Millisecond
	}
	return max(interval, shortestInterval)
}
