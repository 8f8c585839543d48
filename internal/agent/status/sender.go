//go:build linux

// Package status keeps a node's Status object current: what the agent says about itself and its machine.
package status

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// changeDelay is the wait before a change is sent, so that a run that ends within it causes no request.
	changeDelay = 300 * time.Millisecond
	// refreshAge leaves room for jitter and a retry within wire.StatusInterval.
	refreshAge    = wire.StatusInterval * 3 / 4
	checkInterval = wire.StatusInterval / 10
)

// Sender sends the Status when it changes or grows old. It is safe for concurrent use.
type Sender struct {
	client   *web.Client
	recorder *activity.Recorder
	wake     chan struct{}

	// sending lets one request go at a time.
	sending sync.Mutex

	mu                sync.Mutex
	current, accepted addressed
	acceptedAt        time.Time
	// complete is set by the first Announce. Until then the Status may lack what says which machine this is.
	complete bool
	// lastFailed is set after a write that failed. It may have landed, so what the object holds is unknown.
	lastFailed bool
}

// addressed is a Status and where it goes.
type addressed struct {
	url    string
	status wire.Status
}

// NewSender sends nothing until it has a URL, and Announce has been called.
func NewSender(client *web.Client, recorder *activity.Recorder, initial wire.Status) *Sender {
	return &Sender{client: client, recorder: recorder, wake: make(chan struct{}, 1), current: addressed{status: initial}}
}

// SetURL says where the Status goes.
func (s *Sender) SetURL(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current.url != address {
		s.current.url = address
		pace.Wake(s.wake)
	}
}

// Edit changes the Status. change must replace a map or a slice, and not write into it.
func (s *Sender) Edit(change func(*wire.Status)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.current.status
	change(&s.current.status)
	if !reflect.DeepEqual(before, s.current.status) {
		pace.Wake(s.wake)
	}
}

// SetRunning names the config that the agent is busy with, or none.
func (s *Sender) SetRunning(name string) {
	s.Edit(func(current *wire.Status) { current.Running = name })
}

// Current returns the Status as it would be sent now.
func (s *Sender) Current() wire.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current.status
}

// Announce returns nil once the current URL has accepted a Status from this process. That must come before any result:
// the provider takes a result whose install id differs from the Status's for a sign that the machine was rebuilt.
func (s *Sender) Announce(ctx context.Context) error {
	s.mu.Lock()
	s.complete = true
	announced := s.current.url == s.accepted.url
	s.mu.Unlock()
	if announced {
		return nil
	}
	return s.Flush(ctx)
}

// Flush sends the Status if it has changed or grown old.
func (s *Sender) Flush(ctx context.Context) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	next, due := s.next()
	if !due {
		return nil
	}
	err := s.client.PutJSON(ctx, next.url, fit(next.status), web.StoreTimeout)
	if ctx.Err() == nil {
		s.recorder.SetProblem("status report", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastFailed = err != nil
	if err == nil {
		s.accepted = next
		s.acceptedAt = time.Now()
	}
	return err
}

func (s *Sender) next() (next addressed, due bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := !reflect.DeepEqual(s.current, s.accepted)
	old := time.Since(s.acceptedAt) >= refreshAge
	return s.current, s.complete && s.current.url != "" && (changed || old || s.lastFailed)
}

// fit gives the drift the room that the rest leaves.
func fit(full wire.Status) wire.Status {
	fitted := full
	fitted.Drift = nil
	room := wire.MaxStatusBytes - len(wire.Encode(fitted)) - len(`,"drift":`)
	fitted.Drift = install.FitDrift(full.Drift, room)
	return fitted
}

// Run keeps the Status current until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	failures := 0
	pause := checkInterval
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
			pace.Sleep(ctx, changeDelay)
		case <-time.After(pace.Jitter(pause)):
		}
		if err := s.Flush(ctx); err != nil {
			failures++
			pause = pace.RetryDelay(failures, checkInterval, err)
			continue
		}
		failures = 0
		pause = checkInterval
	}
}
