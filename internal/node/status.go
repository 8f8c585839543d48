package node

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Status returns what a node last said about itself, or nil if it has said nothing that can be read.
func (n *Nodes) Status(ctx context.Context, id string) (*channel.Status, error) {
	n.statuses.Forget(id)
	return n.RecentStatus(ctx, id)
}

// RecentStatus is Status, unless this process has already read it. A node and its deployments so share one request.
func (n *Nodes) RecentStatus(ctx context.Context, id string) (*channel.Status, error) {
	return n.statuses.Get(ctx, id, func() (*channel.Status, error) {
		name, err := n.ownContainer(ctx, id)
		if err != nil {
			return nil, channel.IgnoreGone(err)
		}
		report, object, err := channel.ReadReport[wire.Status](ctx, n.store, name, statusObject, wire.MaxStatusBytes)
		if report == nil {
			return nil, err
		}
		return &channel.Status{Status: *report, Reported: object.Modified, Age: object.Age}, nil
	})
}

func (c *nodeChannel) Status(ctx context.Context) (*channel.Status, error) {
	return c.nodes.Status(ctx, c.id)
}

func (c *nodeChannel) RecentStatus(ctx context.Context) (*channel.Status, error) {
	return c.nodes.RecentStatus(ctx, c.id)
}

func (c *nodeChannel) PollInterval() time.Duration {
	if c.node == nil {
		return 0
	}
	return c.node.pollInterval()
}

func (c *nodeChannel) WantedAgent(ctx context.Context) (string, error) {
	if err := c.load(ctx); err != nil {
		return "", err
	}
	if c.node.Upgrade == nil {
		return "", nil
	}
	return c.node.Upgrade.SHA256, nil
}
