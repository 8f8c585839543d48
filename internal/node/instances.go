package node

import (
	"context"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
)

// instanceObject exists once Nova has been seen to have an instance that reported to the node. Without it, a server
// that Nova has purged from its database could not be told from a machine that never was in Nova.
func instanceObject(instanceID string) string { return "nova-" + strings.ToLower(instanceID) }

func (c *nodeChannel) NoteInstance(ctx context.Context, instanceID string) error {
	state, err := c.nodes.nova.StateOf(ctx, instanceID)
	if state != nova.Exists {
		return err
	}
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return channel.IgnoreGone(err)
	}
	return writeJSON(ctx, c.nodes.store, name, instanceObject(instanceID), struct{}{})
}

func (c *nodeChannel) InstanceWasDeleted(ctx context.Context, instanceID string) (bool, error) {
	state, err := c.nodes.nova.StateOf(ctx, instanceID)
	if err != nil || state != nova.NotFound {
		return state == nova.Deleted, err
	}
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return false, channel.IgnoreGone(err)
	}
	return readJSON(ctx, c.nodes.store, name, instanceObject(instanceID), &struct{}{})
}
