package channel

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// stackChannel leads to a server in a Heat stack. Heat itself delivers to it, and each run has a container of its own.
type stackChannel struct {
	Mailboxes
	ByHeat
	*Channels
	serverID    string
	description string
}

func (c *Channels) stackChannel(serverID string) Channel {
	locate := func(_ context.Context, box Mailbox) (string, error) { return store.RunPrefix + box.Token, nil }
	return &stackChannel{Mailboxes: Mailboxes{c.store, locate}, Channels: c, serverID: serverID}
}

// Describe looks for the server, since Heat accepts a deployment for any id and silently delivers nothing.
func (c *stackChannel) Describe(ctx context.Context) (string, error) {
	if c.description == "" {
		server, err := c.servers.FindServer(ctx, c.serverID)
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

func (c *stackChannel) Open(ctx context.Context, name string, expires time.Time) (Mailbox, []wire.Input, error) {
	tags, err := c.tagsFor(ctx, name)
	if err != nil {
		return Mailbox{}, nil, err
	}
	token := tags.newToken()
	box := Mailbox{Container: store.RunPrefix + token, Token: token, Expires: expires}
	var inputs []wire.Input
	err = c.store.SetUp(ctx, func() (err error) {
		inputs, err = c.makeMailbox(ctx, box)
		if err != nil {
			err = errors.Join(err, c.Clear(ctx, box, true))
		}
		return err
	})
	if err != nil {
		return Mailbox{}, nil, err
	}
	return box, inputs, nil
}

func (c *stackChannel) makeMailbox(ctx context.Context, box Mailbox) ([]wire.Input, error) {
	signer, _, err := c.store.MakeContainer(ctx, box.Container)
	if err != nil {
		return nil, err
	}
	if c.store.Revokes() {
		return box.Inputs(signer), nil
	}
	// Here a removed mailbox looks like one with no cancellation, so the agent is given an object to miss.
	open := wire.TextInput(wire.InputMailboxURL, signer.URL(http.MethodGet, box.object(openSuffix), box.Expires))
	return append(box.Inputs(signer), open), c.store.Put(ctx, box.Container, box.object(openSuffix), []byte("{}"))
}

// Clear revokes the run's URLs. An agent does not start a run whose cancellation it cannot check.
func (c *stackChannel) Clear(ctx context.Context, box Mailbox, _ bool) error {
	known := []string{box.object(resultSuffix), box.object(progressSuffix), box.object(cancelSuffix)}
	if !c.store.Revokes() {
		known = append(known, box.object(openSuffix))
	}
	return c.Store.RemoveContainer(ctx, store.RunPrefix+box.Token, known...)
}
