package node

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// runContainerPrefix names the container that each run on a stack's server gets for itself. Sharing one would
// mean agreeing on its key, and on who removes it.
const runContainerPrefix = "heat-run-"

// StackChannel returns the channel of a server in a Heat stack, to which Heat itself delivers. It makes no request.
func (n *Nodes) StackChannel(serverID string) Channel {
	return &stackChannel{mailboxes: mailboxes{n.swift}, nodes: n, serverID: serverID}
}

type stackChannel struct {
	mailboxes
	nodes       *Nodes
	serverID    string
	description string
}

// Describe looks for the server, since Heat accepts a deployment for any id and silently delivers nothing.
func (c *stackChannel) Describe(ctx context.Context) (string, error) {
	if c.description == "" {
		server, err := c.nodes.heat.FindServer(ctx, c.serverID)
		if err != nil {
			return "", err
		}
		if server == nil {
			return "", ErrGone
		}
		c.description = fmt.Sprintf("server %q of stack %q", server.Resource, server.Stack)
	}
	return c.description, nil
}

func (c *stackChannel) Open(ctx context.Context, expires time.Time) (Mailbox, []wire.Input, error) {
	token, key := rand.Text(), rand.Text()+rand.Text()
	box := Mailbox{Container: runContainerPrefix + token, Token: token, Expires: expires}
	if err := c.swift.PutContainer(ctx, box.Container, key); err != nil {
		return box, nil, err
	}
	return c.open(ctx, box, key)
}

func (*stackChannel) PollInterval() time.Duration                 { return 0 }
func (*stackChannel) Publish(context.Context) error               { return nil }
func (*stackChannel) Lists(context.Context, string) (bool, error) { return true, nil }
func (*stackChannel) Status(context.Context) (*Status, error)     { return nil, nil }

// Clear revokes the run's URLs. An agent does not start a run whose cancellation it cannot check.
func (c *stackChannel) Clear(ctx context.Context, box Mailbox, _ bool) error {
	return c.swift.RemoveContainer(ctx, box.Container)
}
