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

// poller lets the main loop and the sender of results share the source, and records how each poll went.
type poller struct {
	recorder *activityRecorder

	mu       sync.Mutex
	source   source.Source
	settings *wire.Settings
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
	return document, err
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
