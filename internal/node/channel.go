package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// listingTime is how long a listing of the container serves an Open.
const listingTime = 30 * time.Second

// Channels returns the way to all of the project's servers, of which nodes are one kind.
func (n *Nodes) Channels() *channel.Channels { return channel.New(n.heat, n.cloud, n.store, n.Channel) }

// Channel returns the channel of a heat_node. It makes no request.
func (n *Nodes) Channel(id string) channel.Channel { return n.channel(id) }

func (n *Nodes) channel(id string) *nodeChannel {
	locate := func(ctx context.Context, _ channel.Mailbox) (string, error) { return n.ownContainer(ctx, id) }
	return &nodeChannel{Mailboxes: channel.Mailboxes{Store: n.store, Locate: locate}, nodes: n, id: id, publisher: n.publisher(id)}
}

var _ interface {
	channel.Publisher
	channel.Reporter
	channel.Archive
	channel.OneOffs
} = (*nodeChannel)(nil)

type nodeChannel struct {
	channel.Mailboxes
	nodes     *Nodes
	id        string
	publisher *publisher
	node      *Node
	listing   listing
	// objects is from the latest look at the container. unused is set until an Open has had it.
	objects reading[[]string]
	unused  bool
	// signer is that of the latest Open.
	signer             store.Signer
	waiting, published bool
}

func (c *nodeChannel) load(ctx context.Context) (err error) {
	if c.node == nil {
		c.node, err = c.publisher.record(ctx, time.Now())
	}
	return err
}

func (c *nodeChannel) inspect(ctx context.Context) (err error) {
	c.objects, err = c.publisher.inspect(ctx)
	c.unused = err == nil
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
	if !c.unused || time.Since(c.objects.began) > listingTime {
		if err := c.inspect(ctx); err != nil {
			return channel.Mailbox{}, nil, err
		}
	}
	c.unused = false
	signer, err := c.nodes.signer(ctx, c.node)
	if err != nil {
		return channel.Mailbox{}, nil, err
	}
	c.signer = signer
	box := channel.Mailbox{Container: container(c.id), Token: rand.Text(), Expires: expires}
	return box, box.Inputs(signer), nil
}

func (c *nodeChannel) WasClear(box channel.Mailbox) bool {
	return c.signer != nil && !slices.ContainsFunc(c.objects.value, box.Has)
}

func (c *nodeChannel) Publish(ctx context.Context) error {
	if c.published = true; !c.waiting {
		return c.publisher.publish(ctx)
	}
	defer c.publisher.checkLater(ctx)
	return c.publisher.write(ctx)
}

func (c *nodeChannel) Stay() (leave func(context.Context) error) {
	c.waiting = true
	c.publisher.locked(func() { c.publisher.waiters++ })
	return func(ctx context.Context) error {
		c.waiting = false
		return channel.IgnoreGone(c.publisher.leave(ctx))
	}
}

func (c *nodeChannel) Omitted() []heat.Deployment {
	if !c.published {
		return nil
	}
	return c.publisher.latestOmitted()
}

func (c *nodeChannel) WouldOmit(ctx context.Context) ([]heat.Deployment, error) {
	_, omitted, err := c.nodes.PendingRuns(ctx, c.id)
	return omitted, err
}
