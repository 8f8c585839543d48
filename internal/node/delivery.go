package node

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// change makes an edit, which is enough only if this process can account for the rest of the document.
func (c *nodeChannel) change(ctx context.Context, change edit) error {
	if err := c.load(ctx); err != nil {
		return err
	}
	node := c.node
	return c.publisher.writer.apply(ctx, func(document *wire.Document) bool {
		made := change(document)
		return made && c.publisher.accountsFor(node, document)
	})
}

func (c *nodeChannel) Deliver(ctx context.Context, runID string) error {
	return c.change(ctx, func(document *wire.Document) bool { return c.publisher.addRun(document, runID) })
}

func (c *nodeChannel) Withdraw(ctx context.Context, runID string) error {
	return c.change(ctx, func(document *wire.Document) bool {
		removeRun(document, runID)
		return true
	})
}

func (c *nodeChannel) Publish(ctx context.Context) error {
	if _, err := c.nodes.ownContainer(ctx, c.id); err != nil {
		return err
	}
	return c.publisher.publish(ctx)
}

// Announce leaves alone a document with runs, whose agent is at work or away.
func (c *nodeChannel) Announce(ctx context.Context) error {
	err := c.change(ctx, func(document *wire.Document) bool {
		if len(document.Deployments) == 0 {
			document.Settings.Soon = rand.Text()
		}
		return true
	})
	return channel.IgnoreGone(err)
}

// AskForStatus changes the status URL in a way that the store ignores, as every agent reports to a new URL at once.
func (c *nodeChannel) AskForStatus(ctx context.Context) error {
	if err := c.load(ctx); err != nil {
		return err
	}
	url := c.node.StatusURL + callParameter + rand.Text()
	return c.change(ctx, func(document *wire.Document) bool {
		document.Settings.StatusURL = url
		return true
	})
}

// shownRuns remembers which runs a document held, so that an unchanged one is not fetched again.
type shownRuns struct {
	etag string
	ids  []string
}

func (c *nodeChannel) Shows(ctx context.Context, runID string) (bool, error) {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return false, channel.IgnoreGone(err)
	}
	if c.shown.etag != "" {
		stored, err := c.Store.Stat(ctx, name, documentObject)
		if store.IgnoreNotFound(err) != nil {
			return false, err
		}
		if stored.ETag == c.shown.etag {
			return slices.Contains(c.shown.ids, runID), nil
		}
	}
	document, object, err := readDocument(ctx, c.Store, name)
	if err != nil {
		return false, err
	}
	c.shown = shownRuns{etag: object.ETag}
	for _, run := range document.Deployments {
		c.shown.ids = append(c.shown.ids, run.ID)
	}
	return slices.Contains(c.shown.ids, runID), nil
}
