// Package node manages heat_node, the channel to a machine that Heat does not manage: a container in the object store,
// and URLs signed for it.
package node

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A node's container holds these objects, and those of its deployments and their runs.
const (
	containerPrefix = "heat-node-"
	recordObject    = "node"
	documentObject  = "document"
	statusObject    = "status"
)

const (
	// recordFormat 2 has Signing. A node of format 1 keeps that format.
	recordFormat = 2
	// maxRecordBytes has room for a deployment's config and result.
	maxRecordBytes = 4 << 20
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
	// KeySHA256 identifies the key that the URLs below were signed with. The key itself is only in the metadata of the
	// container or the account, which Swift hides from readers: whoever has it can run code on the machine.
	KeySHA256 string `json:"key_sha256"`
	// Signing is what the store was seen to accept when the node was made.
	Signing swift.Scheme `json:"signing,omitzero"`
	// UserData and AgentConfig are rendered once, since a change would rebuild the machine.
	UserData    string        `json:"user_data"`
	AgentConfig string        `json:"agent_config"`
	StatusURL   string        `json:"status_url"`
	Upgrade     *wire.Upgrade `json:"upgrade,omitempty"`
	// AuthorityWarning says which of the cloud's certificate authorities the user data may lack.
	AuthorityWarning string `json:"authority_warning,omitempty"`
}

// Nodes manages a project's nodes.
type Nodes struct {
	cloud *openstack.Cloud
	heat  *heat.Client
	swift *swift.Client
	owner string

	naming, publishing keyed.Locks
	claims             openstack.Claims
	store              *store
	files              *filestore.Store
	listed             keyed.Cache[[]string]
	owned              sync.Map
	accountKeys        keyed.Cache[swift.Keys]
	statuses           keyed.Cache[*channel.Status]
	pending            keyed.Cache[pendingRun]
	signers            keyed.Cache[[]*x509.Certificate]
	orphans            keyed.Cache[map[string][]string]

	publishers sync.Map
}

// New makes no request.
func New(cloud *openstack.Cloud, heat *heat.Client, swift *swift.Client, owner string) *Nodes {
	shared := channel.NewStore(cloud, swift)
	return &Nodes{cloud: cloud, heat: heat, swift: swift, owner: owner, store: &store{Store: shared, swift: swift}, files: filestore.New(shared, swift)}
}

func container(id string) string { return containerPrefix + id }

// ownContainer returns a node's container, or ErrGone if the project has none of that name. On RadosGW another
// project can take the name of a node that is gone, or never was, and let us in. One listing answers for most nodes.
func (n *Nodes) ownContainer(ctx context.Context, id string) (string, error) {
	name := container(id)
	if _, known := n.owned.Load(name); known {
		return name, nil
	}
	listed, err := n.listed.Get(ctx, "", func() ([]string, error) { return n.swift.ListContainers(ctx, containerPrefix) })
	if err != nil && !openstack.HasStatus(err, http.StatusForbidden) {
		return "", err
	}
	if _, found := slices.BinarySearch(listed, name); !found {
		if owned, err := n.swift.Owns(ctx, name); !owned {
			return "", cmp.Or(err, channel.ErrGone)
		}
	}
	n.owned.Store(name, true)
	return name, nil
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
	found, err := readJSON(ctx, n.swift, name, recordObject, &node)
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
	if agentConfig == "" || n.swift.IsNamedIn(ctx, agentConfig) {
		return nil
	}
	return fmt.Errorf("the object store that the provider uses now does not have node %q, which was made at another address. "+
		"Check endpoint_overrides, node_object_store_url and the object_store_* settings in clouds.yaml. If the node is really gone, forget it with `terraform state rm`", name)
}

// Find returns a node by id or name, or ErrGone.
func (n *Nodes) Find(ctx context.Context, idOrName string) (*Node, error) {
	node, err := n.Get(ctx, idOrName)
	if !errors.Is(err, channel.ErrGone) {
		return node, err
	}
	entry, err := n.store.entry(ctx, idOrName)
	if err != nil {
		return nil, err
	}
	if node, err = n.Get(ctx, entry.ID); err == nil && node.Name != idOrName {
		return nil, channel.ErrGone
	}
	return node, err
}

// Container returns the name of the node's Swift container.
func (n *Node) Container() string { return container(n.ID) }
