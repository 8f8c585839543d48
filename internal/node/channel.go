package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Channels returns the way to all of the project's servers, of which nodes are one kind.
func (n *Nodes) Channels() *channel.Channels { return channel.New(n.heat, n.cloud, n.store, n.Channel) }

// Channel returns the channel of a heat_node. It makes no request.
func (n *Nodes) Channel(id string) channel.Channel { return n.channel(id) }

func (n *Nodes) channel(id string) *nodeChannel {
	locate := func(ctx context.Context, _ channel.Mailbox) (string, error) { return n.ownContainer(ctx, id) }
	return &nodeChannel{Mailboxes: channel.Mailboxes{Store: n.store, Locate: locate}, nodes: n, id: id, publisher: n.publisher(id)}
}

type nodeChannel struct {
	channel.Mailboxes
	nodes     *Nodes
	id        string
	publisher *publisher
	// node is the record, once load has read it.
	node  *Node
	shown shownRuns
	// signer is that of the latest Open.
	signer store.Signer
	// note is that of the latest NoteStart.
	note *startNote
}

func (*nodeChannel) Abilities() channel.Abilities {
	return channel.Abilities{Publishes: true, Reports: true, Files: true, OneOffs: true}
}

func (c *nodeChannel) Archive() (channel.Archive, bool) { return c, true }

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
	if err := c.nodes.renewForRun(ctx, c.node); err != nil {
		return channel.Mailbox{}, nil, err
	}
	c.signer = signer
	box := channel.Mailbox{Container: container(c.id), Token: rand.Text(), Expires: expires}
	return box, box.Inputs(signer), nil
}
