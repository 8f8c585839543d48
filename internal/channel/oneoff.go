package channel

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// OneOffs is a Publisher that can deliver a run with no deployment, and so with nothing in Heat.
type OneOffs interface {
	// AddOneOff stores a run, which Publish then lists. If nobody removes it, a Publish after the run's
	// Delivery.StartBy does so, with its mailbox and its hold on files.
	AddOneOff(ctx context.Context, box Mailbox, run wire.Config) error
	// RemoveOneOff leaves the mailbox to Clear, and the document to Publish.
	RemoveOneOff(ctx context.Context, box Mailbox) error
}
