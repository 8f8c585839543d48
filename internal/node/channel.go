package node

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Channel carries runs to one server and their results back. One goroutine uses it at a time, except for Clear.
type Channel interface {
	// Describe names the server in a message. It fails with ErrGone if there is no such server.
	Describe(ctx context.Context) (string, error)
	// Open makes a mailbox for a new run, and returns the inputs that tell an agent how to use it.
	Open(ctx context.Context, expires time.Time) (Mailbox, []wire.Input, error)
	// Publish tells the server which runs Heat has in progress for it.
	Publish(ctx context.Context) error
	// Lists reports whether the server can see a run.
	Lists(ctx context.Context, configID string) (bool, error)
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
	return &nodeChannel{mailboxes: mailboxes{n.swift}, nodes: n, id: id}
}

type nodeChannel struct {
	mailboxes
	nodes   *Nodes
	id      string
	node    *Node
	listing listing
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

func (c *nodeChannel) Open(ctx context.Context, expires time.Time) (Mailbox, []wire.Input, error) {
	if err := c.load(ctx); err != nil {
		return Mailbox{}, nil, err
	}
	key, err := c.swift.TempURLKey(ctx, container(c.id))
	if err != nil {
		return Mailbox{}, nil, err
	}
	if keyDigest(key) != c.node.KeySHA256 {
		return Mailbox{}, nil, fmt.Errorf("node %q cannot be given a run: the temp URL key of container %s was changed or removed, or this user may not see it. "+
			"If the key is lost, replace the node with `terraform apply -replace`", c.node.Name, container(c.id))
	}
	return c.open(ctx, Mailbox{Container: container(c.id), Token: rand.Text(), Expires: expires}, key)
}

func (c *nodeChannel) Publish(ctx context.Context) error {
	if err := c.load(ctx); err != nil {
		return err
	}
	return c.nodes.publish(ctx, c.node)
}

func (c *nodeChannel) Lists(ctx context.Context, configID string) (bool, error) {
	err := c.nodes.refreshListing(ctx, c.id, &c.listing)
	return slices.Contains(c.listing.ids, configID), err
}

func (c *nodeChannel) PollInterval() time.Duration {
	if c.node == nil {
		return 0
	}
	return c.node.pollInterval()
}

func (c *nodeChannel) Status(ctx context.Context) (*Status, error) { return c.nodes.Status(ctx, c.id) }

func (c *nodeChannel) Clear(ctx context.Context, box Mailbox, answered bool) error {
	err := errors.Join(
		c.swift.DeleteObject(ctx, box.Container, box.object(resultSuffix)),
		c.swift.DeleteObject(ctx, box.Container, box.object(progressSuffix)))
	if err != nil || !answered {
		return err
	}
	return c.swift.DeleteObject(ctx, box.Container, box.object(cancelSuffix))
}
