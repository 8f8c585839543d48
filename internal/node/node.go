// Package node manages heat_node, the channel to a machine that Heat does not manage: a container in the object store,
// and URLs signed for it.
package node

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A node's container holds these objects, and those of its deployments and their runs.
const (
	recordObject   = "node"
	documentObject = "document"
	statusObject   = "status"
)

const (
	// recordFormat 2 has Signing. A node of format 1 keeps that format.
	recordFormat = 2
	// maxRecordBytes has room for a deployment's config, the last good one, its sealed secrets and its result.
	maxRecordBytes = 8 << 20
)

// Spec is what the user says about a node.
type Spec struct {
	Name string `json:"name"`
	// Agent is an artifact.Ref, or empty if the image has an agent.
	Agent        string `json:"agent,omitempty"`
	AgentURL     string `json:"agent_url,omitempty"`
	UpgradeAgent bool   `json:"upgrade_agent,omitempty"`
	PollInterval string `json:"poll_interval"`
	// Environment is in the user data, so it is fixed for the life of the node.
	Environment map[string]string `json:"environment,omitempty"`
}

// Node is a node's record, as its container keeps it. No signed URL gives access to it.
type Node struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Spec
	Owner string `json:"owner,omitempty"`
	Claim string `json:"claim"`
	// Signing is how the URLs below were signed.
	store.Signing
	// UserData and AgentConfig are rendered once, since a change would rebuild the machine.
	UserData    string        `json:"user_data"`
	AgentConfig string        `json:"agent_config"`
	StatusURL   string        `json:"status_url"`
	Upgrade     *wire.Upgrade `json:"upgrade,omitempty"`
	// Ticket is set where the store signs no URL for ever. RenewedUntil is when the one that was just written ends.
	Ticket       *wire.TicketRef `json:"ticket,omitempty"`
	RenewedUntil time.Time       `json:"-"`
	// AuthorityWarning says which of the cloud's certificate authorities the user data may lack.
	AuthorityWarning string `json:"authority_warning,omitempty"`
}

// Nodes manages a project's nodes.
type Nodes struct {
	cloud     Cloud
	heat      Heat
	nova      Nova
	store     store.Store
	files     *filestore.Store
	owner     string
	allowHTTP bool

	keepAddresses bool
	reason        string

	naming          keyed.Locks
	claims          openstack.Claims
	agentURLs       keyed.Cache[string]
	statuses        keyed.Cache[*channel.Status]
	archivedConfigs keyed.Cache[string]
	chains          keyed.Cache[[]*x509.Certificate]
	renewed         keyed.Cache[bool]
	orphans         keyed.Cache[map[string][]string]

	publishers sync.Map
}

// New makes no request.
func New(config Config) *Nodes {
	return &Nodes{
		keepAddresses: config.KeepAddresses,
		cloud:         config.Cloud, heat: config.Heat, nova: config.Nova, store: config.Store,
		files: filestore.New(config.Store), owner: config.Owner, allowHTTP: config.AllowHTTP, reason: config.Reason,
	}
}

func container(id string) string { return store.NodePrefix + id }

// ownContainer returns a node's container, or ErrGone if the project has none of that name. On some stores another
// project can take the name of a node that is gone, or never was, and let us in.
func (n *Nodes) ownContainer(ctx context.Context, id string) (string, error) {
	exists, err := n.store.HasContainer(ctx, container(id))
	if !exists {
		return "", cmp.Or(err, channel.ErrGone)
	}
	return container(id), nil
}

// Get returns a node by id, or ErrGone.
func (n *Nodes) Get(ctx context.Context, id string) (*Node, error) {
	if uuid.Validate(id) != nil {
		return nil, channel.ErrGone
	}
	name, err := n.ownContainer(ctx, id)
	if err != nil {
		return nil, err
	}
	var node Node
	found, err := readJSON(ctx, n.store, name, recordObject, &node)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, channel.ErrGone
	case node.Format > recordFormat:
		return nil, fmt.Errorf("node %s was written by a newer provider (format %d); upgrade this one", id, node.Format)
	}
	return &node, nil
}

// CheckGone is for a node that Get does not find. It returns an error if the node's agent config points to another
// store, where the node may well exist: to make it anew would rebuild its machine.
func (n *Nodes) CheckGone(ctx context.Context, name, agentConfig string) error {
	addresses, err := n.store.Addresses(ctx)
	if err != nil {
		return err
	}
	if agentConfig == "" || addresses.AppearIn(agentConfig) {
		return nil
	}
	return fmt.Errorf("the object store that the provider uses now does not have node %q, which was made at another address. "+
		"Check endpoint_overrides, node_object_store_url and the object_store_* settings in clouds.yaml. If the node is really gone, forget it with `terraform state rm`", name)
}

// StoreName is what state records of the store, for CheckStore.
func (n *Nodes) StoreName() string { return n.store.Name() }

// CheckStore returns an error if a node was in another store, and this one does not have it.
func (n *Nodes) CheckStore(ctx context.Context, id, storeName string) error {
	return n.Channels().CheckRoute(ctx, id, channel.Route{Store: storeName})
}

// Find returns a node by id or name, or ErrGone.
func (n *Nodes) Find(ctx context.Context, idOrName string) (*Node, error) {
	node, err := n.Get(ctx, idOrName)
	if !errors.Is(err, channel.ErrGone) {
		return node, err
	}
	entry, err := n.lookUpName(ctx, idOrName)
	if err != nil {
		return nil, err
	}
	node, err = n.Get(ctx, entry.ID)
	if err == nil && node.Name != idOrName {
		return nil, channel.ErrGone
	}
	return node, err
}

// Container returns the name of the node's container.
func (n *Node) Container() string { return container(n.ID) }
