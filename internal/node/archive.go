package node

import (
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const entryFormat = 1

// runIn returns the entry's pending run, if that was stored for the config that the row has now.
func runIn(entry *channel.Entry, row heat.Deployment) *wire.Config {
	if entry.Pending && entry.ConfigID == row.ConfigID {
		return entry.Config
	}
	return nil
}

// entryObject goes by Heat's id, which a copy of the row cannot have.
func entryObject(row heat.Deployment) string { return "deployment-" + row.ID }

func (n *Nodes) readEntry(ctx context.Context, row heat.Deployment) (*channel.Entry, error) {
	name, err := n.ownContainer(ctx, row.ServerID)
	if err != nil {
		return nil, channel.IgnoreGone(err)
	}
	var entry channel.Entry
	if found, err := readJSON(ctx, n.store, name, entryObject(row), &entry); !found {
		return nil, err
	}
	if entry.Format > entryFormat {
		return nil, fmt.Errorf("deployment %s was written by a newer provider (format %d); upgrade this one", row.ID, entry.Format)
	}
	return &entry, nil
}

func (c *nodeChannel) ReadEntry(ctx context.Context, row heat.Deployment) (*channel.Entry, error) {
	return c.nodes.readEntry(ctx, row)
}

func (c *nodeChannel) WriteEntry(ctx context.Context, row heat.Deployment, entry channel.Entry) error {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return err
	}
	entry.Format = entryFormat
	if err := writeJSON(ctx, c.Store, name, entryObject(row), entry); store.IsNotFound(err) {
		return channel.ErrGone
	} else if err != nil {
		return err
	}
	if run := runIn(&entry, row); run != nil || entry.Result != nil && entry.ConfigID == row.ConfigID {
		c.nodes.pending.Put(row.ID, pendingRun{versionOf(row), run})
	} else {
		c.nodes.pending.Forget(row.ID)
	}
	return nil
}

func (c *nodeChannel) RemoveEntry(ctx context.Context, row heat.Deployment) error {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return channel.IgnoreGone(err)
	}
	if err := c.Store.Delete(ctx, name, entryObject(row)); err != nil {
		return err
	}
	return channel.IgnoreGone(c.Publish(ctx)) // the agent stops watching over a deployment that the document lacks
}

func (c *nodeChannel) PendingRun(ctx context.Context, row heat.Deployment) (*wire.Config, error) {
	run, _, err := c.nodes.runOf(ctx, row)
	return run, err
}

func (c *nodeChannel) PredatesArchive(ctx context.Context) (bool, error) {
	err := c.load(ctx)
	return err == nil && c.node.Format == 1, err
}
