package action

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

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
