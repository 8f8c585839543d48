package action

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// messageGap is the least time between two messages, so that Terraform is idle nearly all of the time.
const messageGap = 150 * time.Millisecond

// untilCtrlC returns a context that ends at Ctrl-C. A terminal signals the provider along with Terraform, and so before
// that has stopped. Terraform's own notice comes later, after other providers have had theirs.
func untilCtrlC(ctx context.Context) (_ context.Context, release func()) {
	return signal.NotifyContext(ctx, os.Interrupt)
}

// screen is Terraform's own output.
//
// Once Terraform 1.15 has stopped, it fails the action at the next event, and crashes at one more. With no event it
// reports success. So the one event after a stop must be the action's end. The screen therefore has one message under
// way at a time, and sends none after a stop. A message that Terraform has begun to print counts as before the stop,
// since Terraform prints its own words on the interrupt first, and those wait their turn.
type screen struct {
	// ctx ends at the stop.
	ctx context.Context
	// send can block, which must not keep the runs from being cancelled.
	send func(action.InvokeProgressEvent)
	// busy is full while a message is under way.
	busy chan struct{}

	mu      sync.Mutex
	waiting []string
}

func newScreen(ctx context.Context, send func(action.InvokeProgressEvent)) *screen {
	return &screen{ctx: ctx, send: send, busy: make(chan struct{}, 1)}
}

// printTime is how long Terraform may need for a message.
func printTime(message string) time.Duration {
	return min(time.Duration(len(message))*time.Second/(256<<10), 2*time.Second)
}

// show returns when the lines are sent, with any others that were waiting, or when the action is stopped.
func (s *screen) show(lines []string) {
	s.mu.Lock()
	s.waiting = append(s.waiting, lines...)
	s.mu.Unlock()
	sent := make(chan struct{})
	go s.sendWaiting(sent)
	select {
	case <-sent:
	case <-s.ctx.Done():
	}
}

func (s *screen) sendWaiting(sent chan<- struct{}) {
	s.busy <- struct{}{}
	defer func() { <-s.busy }()
	s.mu.Lock()
	lines := s.waiting
	s.waiting = nil
	s.mu.Unlock()
	if len(lines) == 0 || s.ctx.Err() != nil {
		close(sent)
		return
	}
	message := strings.Join(lines, "\n")
	if len(lines) > 1 {
		message = "\n" + message // Terraform puts the action's address before it
	}
	s.send(action.InvokeProgressEvent{Message: message})
	close(sent)
	_ = openstack.Sleep(s.ctx, printTime(message)+messageGap) // a stop only ends the pause early
}

// close waits until Terraform has had time for the last message.
func (s *screen) close() { s.show(nil) }
