package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// StackChannel returns the channel of a server in a Heat stack, to which Heat itself delivers. It makes no request.
func (n *Nodes) StackChannel(serverID string) Channel {
	locate := func(_ context.Context, box Mailbox) (string, error) { return runContainerPrefix + box.Token, nil }
	return &stackChannel{mailboxes: mailboxes{n.swift, locate}, nodes: n, serverID: serverID}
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

func (c *stackChannel) Open(ctx context.Context, deployment string, expires time.Time) (Mailbox, []wire.Input, error) {
	tags, err := c.nodes.tagsFor(ctx, c.serverID, deployment)
	if err != nil {
		return Mailbox{}, nil, err
	}
	token := tags.newToken()
	box := Mailbox{Container: runContainerPrefix + token, Token: token, Expires: expires}
	var signer swift.Signer
	err = c.nodes.store.use(ctx, func() (err error) {
		if signer, err = c.nodes.makeContainer(ctx, box.Container); err != nil {
			err = errors.Join(err, c.Clear(ctx, box, true))
		}
		return err
	})
	if err != nil {
		return Mailbox{}, nil, err
	}
	return box, box.inputs(signer), nil
}

func (*stackChannel) PollInterval() time.Duration                 { return 0 }
func (*stackChannel) Publish(context.Context) error               { return nil }
func (*stackChannel) Lists(context.Context, string) (bool, error) { return true, nil }
func (*stackChannel) Status(context.Context) (*Status, error)     { return nil, nil }

// Clear revokes the run's URLs. An agent does not start a run whose cancellation it cannot check.
func (c *stackChannel) Clear(ctx context.Context, box Mailbox, _ bool) error {
	return c.swift.RemoveContainer(ctx, runContainerPrefix+box.Token)
}
