package node

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const oneOffFormat = 1

// oneOff is the object that holds a run with no deployment.
type oneOff struct {
	Format  int             `json:"format"`
	Mailbox channel.Mailbox `json:"mailbox"`
	Run     wire.Config     `json:"run"`
}

// oneOffObject returns the name of the object that holds a run, or "" unless that is a one-off.
func oneOffObject(run wire.Config) string {
	if !run.Delivery.OneOff {
		return ""
	}
	return objectAt(run.Delivery.WantedURL)
}

func (c *nodeChannel) AddOneOff(ctx context.Context, box channel.Mailbox, run wire.Config) error {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return err
	}
	if c.signer == nil {
		return errors.New("a one-off run needs a mailbox of this channel")
	}
	run.Delivery.WantedURL = c.signer.URL(http.MethodGet, box.OneOffObject(), box.Expires)
	run = c.withWindowURL(box, run)
	if box.Replies {
		replyURL := c.signer.URL(http.MethodGet, box.ReplyObject(), box.Expires)
		run.Inputs = append(slices.Clip(run.Inputs), wire.TextInput(wire.InputReplyURL, replyURL))
	}
	body, err := wire.Marshal(oneOff{oneOffFormat, box, run})
	if err != nil {
		return err
	}
	if len(body) > maxRecordBytes {
		return fmt.Errorf("the run takes %d bytes, and the limit is %d", len(body), maxRecordBytes)
	}
	err = c.Store.Put(ctx, name, box.OneOffObject(), body)
	if store.IsNotFound(err) {
		return channel.ErrGone
	}
	if err != nil {
		return err
	}
	if err := c.awaitNote(run.ID); err != nil {
		return err
	}
	c.publisher.noteStored(run)
	return nil
}

func (c *nodeChannel) RemoveOneOff(ctx context.Context, box channel.Mailbox) error {
	c.publisher.noteEnded(func(run wire.Config) bool { return oneOffObject(run) == box.OneOffObject() })
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return channel.IgnoreGone(err)
	}
	return c.Store.Delete(ctx, name, box.OneOffObject())
}

// oneOffs returns those of this process, and those in the stored document whose objects still exist. Another process's
// that the document lacks is put back by whoever waits for it.
func (p *publisher) oneOffs(ctx context.Context, stored wire.Document) ([]wire.Config, error) {
	runs := slices.DeleteFunc(p.own(), func(run wire.Config) bool { return !run.Delivery.OneOff })
	for _, run := range stored.Deployments {
		taken := slices.ContainsFunc(runs, func(other wire.Config) bool { return other.ID == run.ID })
		object := oneOffObject(run)
		if taken || !channel.IsOneOffObject(object) {
			continue
		}
		wanted, err := store.Has(ctx, p.nodes.store, container(p.id), object)
		if err != nil {
			return nil, err
		}
		if wanted {
			runs = append(runs, run)
		}
	}
	return runs, nil
}
