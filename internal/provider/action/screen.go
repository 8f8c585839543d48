package action

import (
	"context"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// screenPatience is how long, once the action is stopped, Terraform has to take some lines.
const screenPatience = 3 * time.Second

// screen is Terraform's own output.
type screen struct {
	stopped <-chan struct{}
	// send blocks for ever once Terraform has gone, which must not keep the runs from being cancelled.
	send func(action.InvokeProgressEvent)

	mu     sync.Mutex
	isGone bool
}

// show returns when Terraform has the lines, so none is sent after Invoke has returned.
func (s *screen) show(lines []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isGone {
		return
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		for _, line := range lines {
			s.send(action.InvokeProgressEvent{Message: line})
		}
	}()
	select {
	case <-sent:
	case <-s.stopped:
		select {
		case <-sent:
		case <-time.After(screenPatience):
			s.isGone = true
		}
	}
}

// observer shows one server's run. A bar follows the label on the machine's lines, and a colon on the provider's own.
type observer struct {
	*screen
	label, obstacle string
}

func (o *observer) Running(context.Context, wire.Progress) {}

func (o *observer) Printed(_ context.Context, lines []string) {
	led := make([]string, len(lines))
	for i, line := range lines {
		led[i] = o.label + " | " + line
	}
	o.show(led)
}

func (o *observer) NotStarted(_ context.Context, obstacle string) {
	if obstacle != "" && obstacle != o.obstacle {
		o.show([]string{o.label + ": not started yet. " + terminal.Line(obstacle)})
	}
	o.obstacle = obstacle
}
