package node

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
)

const (
	// serversObject lists the latest instances that have answered a run while Nova had them. Without it, a server that
	// Nova has purged from its database could not be told from a machine that never was in Nova.
	serversObject = "nova-servers"
	maxServers    = 100
)

func (c *nodeChannel) notedServers(ctx context.Context) (ids []string, err error) {
	name, err := c.nodes.ownContainer(ctx, c.id)
	if err != nil {
		return nil, err
	}
	_, err = readJSON(ctx, c.Store, name, serversObject, &ids)
	return ids, err
}

func (c *nodeChannel) NoteInstance(ctx context.Context, instanceID string) error {
	if uuid.Validate(instanceID) != nil {
		return nil // Nova has no such id
	}
	instanceID = strings.ToLower(instanceID)
	noted, err := c.notedServers(ctx)
	if err != nil || slices.Contains(noted, instanceID) {
		return channel.IgnoreGone(err)
	}
	state, err := c.nodes.nova.StateOf(ctx, instanceID)
	if state != nova.Exists {
		return err
	}
	noted = append(noted, instanceID)
	return writeJSON(ctx, c.Store, container(c.id), serversObject, noted[max(0, len(noted)-maxServers):])
}

func (c *nodeChannel) InstanceWasDeleted(ctx context.Context, instanceID string) (bool, error) {
	state, err := c.nodes.nova.StateOf(ctx, instanceID)
	if err != nil || state != nova.NotFound {
		return state == nova.Deleted, err
	}
	noted, err := c.notedServers(ctx)
	return slices.Contains(noted, strings.ToLower(instanceID)), channel.IgnoreGone(err)
}
