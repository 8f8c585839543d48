package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Channels returns the way to all of the project's servers, of which nodes are one kind.
func (n *Nodes) Channels() *channel.Channels { return channel.New(n.heat, n.store.Store, n.Channel) }

// Channel returns the channel of a heat_node. It makes no request.
func (n *Nodes) Channel(id string) channel.Channel { return n.channel(id) }

func (n *Nodes) channel(id string) *nodeChannel {
	locate := func(ctx context.Context, _ channel.Mailbox) (string, error) { return n.ownContainer(ctx, id) }
	return &nodeChannel{Mailboxes: channel.Mailboxes{Swift: n.swift, Locate: locate}, nodes: n, id: id}
}

var _ interface {
	channel.Publisher
	channel.Reporter
	channel.Archive
	channel.OneOffs
} = (*nodeChannel)(nil)

type nodeChannel struct {
	channel.Mailboxes
	nodes *Nodes
	id    string
	node  *Node
	// signer is that of the latest Open.
	signer  *swift.Signer
	listing listing
	oneOffs ownOneOffs
	// omitted is what the latest document left out.
	omitted []heat.Deployment
}

func (c *nodeChannel) load(ctx context.Context) (err error) {
	if c.node == nil {
		c.node, err = c.nodes.Get(ctx, c.id)
	}
	return err
}

func (c *nodeChannel) Describe(ctx context.Context) (string, error) {
	if err := c.load(ctx); err != nil {
		return "", err
	}
	return fmt.Sprintf("node %q", c.node.Name), nil
}

func (c *nodeChannel) Open(ctx context.Context, _ string, expires time.Time) (channel.Mailbox, []wire.Input, error) {
	if err := c.load(ctx); err != nil {
		return channel.Mailbox{}, nil, err
	}
	signer, err := c.nodes.signer(ctx, c.node)
	if err != nil {
		return channel.Mailbox{}, nil, err
	}
	c.signer = &signer
	box := channel.Mailbox{Container: container(c.id), Token: rand.Text(), Expires: expires}
	return box, box.Inputs(signer), nil
}

func (c *nodeChannel) Publish(ctx context.Context) (err error) {
	if err := c.load(ctx); err != nil {
		return err
	}
	c.omitted, err = c.publish(ctx, c.node)
	return err
}

func (c *nodeChannel) Lists(ctx context.Context, runID string) (bool, error) {
	err := c.nodes.refreshListing(ctx, c.id, &c.listing)
	return slices.Contains(c.listing.ids, runID), err
}

func (c *nodeChannel) Omitted() []heat.Deployment { return c.omitted }

func (c *nodeChannel) WouldOmit(ctx context.Context) ([]heat.Deployment, error) {
	_, omitted, err := c.nodes.PendingRuns(ctx, c.id)
	return omitted, err
}
