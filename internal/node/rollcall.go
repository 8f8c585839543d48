package node

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Caller is a Channel whose machine can be asked to report.
type Caller interface {
	// RollCall returns a status that was written after the call began, and that accept takes.
	RollCall(ctx context.Context, accept func(*Status) bool) (*Status, error)
}

// RollCall changes the status URL in a way that the store ignores, as every agent reports to a new URL at once.
// It asks again now and then, since any other write of the document withdraws the question.
func (c *nodeChannel) RollCall(ctx context.Context, accept func(*Status) bool) (*Status, error) {
	before, err := c.Status(ctx)
	if err == nil {
		err = c.load(ctx)
	}
	if err != nil {
		return nil, err
	}
	var status *Status
	var asked time.Time
	err = openstack.Wait(ctx, func(ctx context.Context) (done bool, err error) {
		if time.Since(asked) > 2*c.node.pollInterval()+time.Second {
			asking := *c.node
			asking.StatusURL += "&call=" + rand.Text()
			if err := c.nodes.writeDocument(ctx, &asking); err != nil {
				return false, err
			}
			asked = time.Now()
		}
		status, err = c.Status(ctx)
		return status != nil && (before == nil || status.Reported.After(before.Reported)) && accept(status), err
	})
	if err != nil {
		return nil, err
	}
	return status, c.Publish(ctx) // a run that came meanwhile may have been written over
}
