package action

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
)

// screen is Terraform's own output. After Ctrl-C, Terraform 1.15 takes one more event of an action, and crashes at the
// next. So lines go in few messages, each when Terraform has had time for the one before, and none after a stop.
type screen struct {
	stopped <-chan struct{}
	// send can block, which must not keep the runs from being cancelled.
	send func(action.InvokeProgressEvent)

	// busy is full while a message is sent, and for its printTime.
	busy chan struct{}
	// cutShort is set if the stop came in that time.
	cutShort atomic.Bool

	mu      sync.Mutex
	waiting []string
}

func newScreen(stopped <-chan struct{}, send func(action.InvokeProgressEvent)) *screen {
	return &screen{stopped: stopped, send: send, busy: make(chan struct{}, 1)}
}

// printTime is how long Terraform may need for a message.
func printTime(message string) time.Duration {
	return min(150*time.Millisecond+time.Duration(len(message))*time.Second/(256<<10), 2*time.Second)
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
	case <-s.stopped:
	}
}

func (s *screen) sendWaiting(sent chan<- struct{}) {
	s.busy <- struct{}{}
	defer func() { <-s.busy }()
	s.mu.Lock()
	lines := s.waiting
	s.waiting = nil
	s.mu.Unlock()
	if len(lines) == 0 || s.isStopped() {
		close(sent)
		return
	}
	message := strings.Join(lines, "\n")
	if len(lines) > 1 {
		message = "\n" + message // Terraform puts the action's address before it
	}
	s.cutShort.Store(true)
	s.send(action.InvokeProgressEvent{Message: message})
	close(sent)
	select {
	case <-time.After(printTime(message)):
		s.cutShort.Store(s.isStopped())
	case <-s.stopped:
	}
}

func (s *screen) isStopped() bool {
	select {
	case <-s.stopped:
		return true
	default:
		return false
	}
}

// close reports whether Terraform can safely be sent one more event.
func (s *screen) close() (listening bool) {
	s.show(nil) // waits out the last message
	return !s.cutShort.Load()
}
