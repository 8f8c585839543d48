package channel

import (
	"context"
	"errors"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Route says which channel leads to a server. It is stored with a deployment, since the server may be gone later.
type Route struct {
	InStack bool `json:"in_stack,omitempty"`
	// Store is the Name of the store that has a node.
	Store string `json:"store,omitempty"`
}

// HasStableID reports whether the server's id becomes unknown in a plan only when the server is replaced. The id of a
// stack's server is an output, and any edit of the stack makes those unknown.
func (r Route) HasStableID() bool { return !r.InStack }

// Servers finds the servers of Heat's stacks.
type Servers interface {
	// FindServer returns nil if no stack has the server.
	FindServer(ctx context.Context, physicalID string) (*heat.Server, error)
}

// Project says where the provider works.
type Project interface {
	Scope(ctx context.Context) (openstack.Scope, error)
}

// Channels opens the channels to a project's servers.
type Channels struct {
	servers Servers
	project Project
	store   store.Store
	node    func(id string) Channel
	// orphans holds the tokens of the run containers that Heat did not know when this process first looked.
	orphans keyed.Cache[[]string]
}

// New makes no request. node returns the channel of the heat_node with an id.
func New(servers Servers, project Project, objects store.Store, node func(id string) Channel) *Channels {
	return &Channels{servers: servers, project: project, store: objects, node: node}
}

// Open makes no request.
func (c *Channels) Open(serverID string, route Route) Channel {
	if route.InStack {
		return c.stackChannel(serverID)
	}
	return c.node(serverID)
}

// Find is Open for a server whose route is not known. What is not a node is taken for a stack's server, which
// Describe then looks for.
func (c *Channels) Find(ctx context.Context, serverID string) (Channel, Route, error) {
	node := c.node(serverID)
	_, err := node.Describe(ctx)
	if !errors.Is(err, ErrGone) {
		return node, Route{Store: c.store.Name()}, err
	}
	return c.stackChannel(serverID), Route{InStack: true}, nil
}
