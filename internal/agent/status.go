//go:build linux

package agent

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// statusDelay is the wait before a change is sent, so that a run that ends within it causes no request.
	statusDelay = 300 * time.Millisecond
	// statusRefresh leaves room for jitter and a retry within wire.StatusInterval.
	statusRefresh = wire.StatusInterval * 3 / 4
)

// statusSender keeps the node's Status object current.
type statusSender struct {
	client   *web.Client
	recorder *activityRecorder
	wake     chan struct{}

	mu      sync.Mutex
	current addressedStatus

	sending    sync.Mutex
	accepted   addressedStatus
	acceptedAt time.Time
}

type addressedStatus struct {
	url    string
	status wire.Status
}

func newStatusSender(client *web.Client, recorder *activityRecorder, status wire.Status) *statusSender {
	return &statusSender{client: client, recorder: recorder, wake: make(chan struct{}, 1), current: addressedStatus{status: status}}
}

func (s *statusSender) update(url string, change func(*wire.Status)) {
	s.edit(func(current *addressedStatus) {
		current.url = url
		change(&current.status)
	})
}

func (s *statusSender) edit(change func(*addressedStatus)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.current
	if change(&s.current); !reflect.DeepEqual(before, s.current) {
		notify(s.wake)
	}
}

func (s *statusSender) setRunning(name string) {
	s.edit(func(current *addressedStatus) { current.status.Running = name })
}

func (s *statusSender) snapshot() addressedStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// announce returns nil once the current URL has accepted a Status from this process. That must come before any result:
// the provider takes a result whose install id differs from the Status's for a sign that the machine was rebuilt.
func (s *statusSender) announce(ctx context.Context) error {
	s.mu.Lock()
	announced := s.current.url == s.accepted.url
	s.mu.Unlock()
	if announced {
		return nil
	}
	return s.flush(ctx)
}

// flush sends the Status if it has changed or grown old.
func (s *statusSender) flush(ctx context.Context) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	current := s.snapshot()
	if current.url == "" || (reflect.DeepEqual(current, s.accepted) && time.Since(s.acceptedAt) < statusRefresh) {
		return nil
	}
	err := s.client.PutJSON(ctx, current.url, fitStatus(current.status), requestTimeout)
	if ctx.Err() == nil {
		s.recorder.setProblem("status report", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.accepted, s.acceptedAt = current, time.Now()
	} else {
		s.acceptedAt = time.Time{} // the write may have landed, so what the object holds is unknown
	}
	return err
}

// fitStatus gives the drift the room that the rest leaves.
func fitStatus(status wire.Status) wire.Status {
	drift := status.Drift
	status.Drift = nil
	status.Drift = install.FitDrift(drift, wire.MaxStatusBytes-len(wire.Encode(status))-len(`,"drift":`))
	return status
}

func (s *statusSender) run(ctx context.Context) {
	const checkInterval = wire.StatusInterval / 10
	for failures, pause := 0, checkInterval; ; {
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
			sleep(ctx, statusDelay)
		case <-time.After(jitter(pause)):
		}
		if err := s.flush(ctx); err != nil {
			failures++
			pause = retryDelay(failures, checkInterval, err)
		} else {
			failures, pause = 0, checkInterval
		}
	}
}
