package node

import (
	"context"
	"crypto/rand"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func (*nodeChannel) Abilities() channel.Abilities {
	return channel.Abilities{Publishes: true, Reports: true, Files: true, OneOffs: true}
}

func (c *nodeChannel) Archive() (channel.Archive, bool) { return c, true }

func (c *nodeChannel) Deliver(ctx context.Context, _ string) error  { return c.Publish(ctx) }
func (c *nodeChannel) Withdraw(ctx context.Context, _ string) error { return c.Publish(ctx) }

func (c *nodeChannel) Shows(ctx context.Context, runID string) (bool, error) {
	return c.Lists(ctx, runID)
}

// Sweep has nothing to do, since each Publish removes the one-off runs that nobody waits for.
func (c *nodeChannel) Sweep(context.Context, string, func(context.Context) (map[string]bool, error)) error {
	return nil
}

func (c *nodeChannel) Undeliverable(ctx context.Context, rows []heat.Deployment) ([]heat.Deployment, error) {
	_, undeliverable, err := c.nodes.runsOf(ctx, rows)
	return undeliverable, err
}

// AskForStatus changes the status URL in a way that the store ignores, as every agent reports to a new URL at once.
func (c *nodeChannel) AskForStatus(ctx context.Context) error {
	if err := c.load(ctx); err != nil {
		return err
	}
	asking := *c.node
	asking.StatusURL += "&call=" + rand.Text()
	return c.nodes.writeDocument(ctx, &asking)
}
