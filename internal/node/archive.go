package node

import (
	"context"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const entryFormat = 1

// entryObject goes by Heat's id, which a copy of the row cannot have.
func entryObject(row heat.Deployment) string { return "deployment-" + row.ID }

func (n *Nodes) readEntry(ctx context.Context, row heat.Deployment) (*channel.Entry, error) {
	name, err := n.ownContainer(ctx, row.ServerID)
	if err != nil {
		return nil, channel.IgnoreGone(err)
	}
	var entry channel.Entry
	found, err := readJSON(ctx, n.store, name, entryObject(row), &entry)
	if !found {
		return nil, err
	}
	if entry.Format > entryFormat {
		return nil, fmt.Errorf("deployment %s was written by a newer provider (format %d); upgrade this one", row.ID, entry.Format)
	}
	n.archivedConfigs.Put(row.ID, entry.ConfigID)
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
	if entry.Pending && entry.Config != nil {
		if err := c.awaitNote(entry.Config.ID); err != nil {
			return err
		}
	}
	entry.Format = entryFormat
	c.publisher.noteEnded(isRunOf(row))
	err = writeJSON(ctx, c.Store, name, entryObject(row), entry)
	if store.IsNotFound(err) {
		return channel.ErrGone
	}
	if err != nil {
		return err
	}
	c.nodes.archivedConfigs.Put(row.ID, entry.ConfigID)
	if entry.Pending && entry.Config != nil {
		c.publisher.noteStored(*entry.Config)
	}
	return nil
}

func isRunOf(row heat.Deployment) func(wire.Config) bool {
	return func(run wire.Config) bool { return run.Delivery.DeploymentID == row.ID }
}

// RemoveEntry also takes the deployment out of the document, so that the agent stops watching over it.
func (c *nodeChannel) RemoveEntry(ctx context.Context, row heat.Deployment) error {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return channel.IgnoreGone(err)
	}
	c.publisher.noteEnded(isRunOf(row))
	c.nodes.archivedConfigs.Forget(row.ID)
	if err := c.Store.Delete(ctx, name, entryObject(row)); err != nil {
		return err
	}
	err = c.change(ctx, func(document *wire.Document) bool {
		document.Deployments = slices.DeleteFunc(document.Deployments, isRunOf(row))
		document.Settings.Deployments = slices.DeleteFunc(document.Settings.Deployments, func(id string) bool { return id == row.ID })
		return true
	})
	return channel.IgnoreGone(err)
}

func (c *nodeChannel) PendingRun(ctx context.Context, row heat.Deployment) (*wire.Config, error) {
	run, err := c.nodes.runOf(ctx, row)
	return run.pending, err
}

// Undeliverable reads no entry that this process has seen with its row's config, as each of many runs on a node asks about all.
func (c *nodeChannel) Undeliverable(ctx context.Context, rows []heat.Deployment) ([]heat.Deployment, error) {
	unseen := slices.DeleteFunc(slices.Clone(rows), func(row heat.Deployment) bool {
		configID, seen := c.nodes.archivedConfigs.Peek(row.ID)
		return seen && configID == row.ConfigID
	})
	_, undeliverable, err := c.nodes.runsOf(ctx, unseen)
	return undeliverable, err
}

func (c *nodeChannel) PredatesArchive(ctx context.Context) (bool, error) {
	err := c.load(ctx)
	return err == nil && c.node.Format == 1, err
}
