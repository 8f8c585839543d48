package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Channel carries runs to one server and their results back. One goroutine uses it at a time, except for Clear.
type Channel interface {
	// Describe names the server in a message. It fails with ErrGone if there is no such server.
	Describe(ctx context.Context) (string, error)
	// Open makes a mailbox for a new run of the named deployment, and returns the inputs that tell an agent how to use it.
	Open(ctx context.Context, deployment string, expires time.Time) (Mailbox, []wire.Input, error)
	// Publish tells the server which runs Heat has in progress for it.
	Publish(ctx context.Context) error
	// Lists reports whether the server can see a run.
	Lists(ctx context.Context, runID string) (bool, error)
	// PollInterval is the server's idle polling, once Describe has succeeded. It is 0 where that is not known.
	PollInterval() time.Duration
	// Status is nil for a server that has not reported, or cannot.
	Status(ctx context.Context) (*Status, error)

	// Result and Progress are nil until the agent has sent them.
	Result(ctx context.Context, box Mailbox) (*wire.Result, error)
	Progress(ctx context.Context, box Mailbox) (*wire.Progress, error)
	Cancel(ctx context.Context, box Mailbox) error
	// Clear removes what a run has left. If the agent has not answered a cancellation, that stays in force.
	Clear(ctx context.Context, box Mailbox, answered bool) error
}

// Channel returns the channel of a heat_node. It makes no request.
func (n *Nodes) Channel(id string) Channel {
	locate := func(ctx context.Context, _ Mailbox) (string, error) { return n.ownContainer(ctx, id) }
	return &nodeChannel{mailboxes: mailboxes{n.swift, locate}, nodes: n, id: id}
}

type nodeChannel struct {
	mailboxes
	nodes   *Nodes
	id      string
	node    *Node
	listing listing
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

func (c *nodeChannel) Open(ctx context.Context, _ string, expires time.Time) (Mailbox, []wire.Input, error) {
	if err := c.load(ctx); err != nil {
		return Mailbox{}, nil, err
	}
	signer, err := c.nodes.signer(ctx, c.node)
	if err != nil {
		return Mailbox{}, nil, err
	}
	box := Mailbox{Container: container(c.id), Token: rand.Text(), Expires: expires}
	return box, box.inputs(signer), nil
}

func (c *nodeChannel) Publish(ctx context.Context) (err error) {
	if err := c.load(ctx); err != nil {
		return err
	}
	c.omitted, err = c.nodes.publish(ctx, c.node)
	return err
}

func (c *nodeChannel) Lists(ctx context.Context, runID string) (bool, error) {
	err := c.nodes.refreshListing(ctx, c.id, &c.listing)
	return slices.Contains(c.listing.ids, runID), err
}

func (c *nodeChannel) PollInterval() time.Duration {
	if c.node == nil {
		return 0
	}
	return c.node.pollInterval()
}

func (c *nodeChannel) Status(ctx context.Context) (*Status, error) { return c.nodes.Status(ctx, c.id) }

func (c *nodeChannel) Clear(ctx context.Context, box Mailbox, answered bool) error {
	container, err := c.locate(ctx, box)
	if err != nil {
		return ignoreGone(err)
	}
	err = errors.Join(
		c.swift.DeleteObject(ctx, container, box.object(resultSuffix)),
		c.swift.DeleteObject(ctx, container, box.object(progressSuffix)))
	if err != nil || !answered {
		return err
	}
	return c.swift.DeleteObject(ctx, container, box.object(cancelSuffix))
}
