package action

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// stopDelay is how long Terraform may take to tell the provider that it has stopped.
const stopDelay = 150 * time.Millisecond

// untilCtrlC returns a context that ends at Ctrl-C, and sets pressed then. A terminal signals the provider along with
// Terraform, and so before that has stopped. Terraform's own notice comes later, after other providers have had theirs.
func untilCtrlC(ctx context.Context, pressed *atomic.Bool) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	go func() {
		for range signals {
			pressed.Store(true)
			cancel()
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		close(signals)
		cancel()
	}
}

// screen is Terraform's own output.
//
// Once Terraform 1.15 has stopped, it fails the action at the next event, and crashes at one more. With no event it
// reports success. So exactly one event should reach it after a stop, but it acknowledges none. The screen therefore
// has one message under way at a time, sends none after a stop, and tells whether the last may have come after it.
type screen struct {
	// ctx ends at the stop.
	ctx context.Context
	// send can block, which must not keep the runs from being cancelled.
	send func(action.InvokeProgressEvent)

	// busy is full while a message is under way.
	busy chan struct{}
	// printing is set until Terraform has had time for the last message, and recent for stopDelay more.
	// They stay set if the stop comes in that time.
	printing, recent atomic.Bool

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
	s.printing.Store(true)
	s.recent.Store(true)
	printed := time.Now().Add(printTime(message))
	s.send(action.InvokeProgressEvent{Message: message})
	close(sent)
	stopped := openstack.Sleep(s.ctx, printTime(message)+stopDelay) != nil
	s.printing.Store(time.Now().Before(printed))
	s.recent.Store(stopped)
}

// close reports whether Terraform can safely be sent one more event. After Ctrl-C at a terminal, stopDelay does not
// count, as the screen has known of the stop from its start.
func (s *screen) close(ctrlC bool) (listening bool) {
	s.show(nil) // waits out the last message
	if ctrlC {
		return !s.printing.Load()
	}
	return !s.recent.Load()
}
