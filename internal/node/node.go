// Package node is the channel to a machine that Heat does not manage: a Swift container with its own temp URL key.
package node

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A node's container holds these objects, and those of its runs.
const (
	containerPrefix = "heat-node-"
	recordObject    = "node"
	documentObject  = "document"
	statusObject    = "status"
)

const (
	recordFormat   = 1
	maxRecordBytes = 1 << 20
)

// ErrGone is a node that does not exist.
var ErrGone = errors.New("there is no such node")

// Spec is what the user says about a node.
type Spec struct {
	Name string `json:"name"`
	// Agent is an artifact.Ref, or empty if the image has an agent.
	Agent        string `json:"agent,omitempty"`
	AgentURL     string `json:"agent_url,omitempty"`
	UpgradeAgent bool   `json:"upgrade_agent,omitempty"`
	PollInterval string `json:"poll_interval"`
}

// Node is a node's record, as its container keeps it. No signed URL gives access to it.
type Node struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Spec
	Owner string `json:"owner,omitempty"`
	Claim string `json:"claim"`
	// KeySHA256 identifies the key that the URLs below were signed with. The key itself is only in the container's
	// metadata, which Swift hides from readers: whoever has it can run code on the machine.
	KeySHA256 string `json:"key_sha256"`
	// UserData and AgentConfig are rendered once, since a change would rebuild the machine.
	UserData    string        `json:"user_data"`
	AgentConfig string        `json:"agent_config"`
	StatusURL   string        `json:"status_url"`
	Upgrade     *wire.Upgrade `json:"upgrade,omitempty"`
}

// Status is a node's last report.
type Status struct {
	wire.Status
	Reported time.Time
	Age      time.Duration
}

// Nodes manages a project's nodes.
type Nodes struct {
	cloud *openstack.Cloud
	heat  *heat.Client
	swift *swift.Client
	owner string

	naming, publishing keyed.Locks
	claims             openstack.Claims
	stored             keyed.Cache[string]
	statuses           keyed.Cache[*Status]
	pending            keyed.Cache[wire.Config]
	strays             keyed.Cache[map[string][]string]
}

// New makes no request.
func New(cloud *openstack.Cloud, heat *heat.Client, swift *swift.Client, owner string) *Nodes {
	return &Nodes{cloud: cloud, heat: heat, swift: swift, owner: owner}
}

func container(id string) string { return containerPrefix + id }

// Get returns a node by id, or ErrGone.
func (n *Nodes) Get(ctx context.Context, id string) (*Node, error) {
	if uuid.Validate(id) != nil {
		return nil, ErrGone
	}
	var node Node
	found, err := n.readJSON(ctx, container(id), recordObject, &node)
	switch {
	case err != nil:
		return nil, err
	case !found:
		return nil, ErrGone
	case node.Format > recordFormat:
		return nil, fmt.Errorf("node %s was written by a newer provider (format %d); upgrade this one", id, node.Format)
	}
	return &node, nil
}

// Find returns a node by id or name, or ErrGone.
func (n *Nodes) Find(ctx context.Context, idOrName string) (*Node, error) {
	node, err := n.Get(ctx, idOrName)
	if !errors.Is(err, ErrGone) {
		return node, err
	}
	var entry nameEntry
	if _, err := n.readJSON(ctx, storeContainer, nameObject(idOrName), &entry); err != nil {
		return nil, err
	}
	if node, err = n.Get(ctx, entry.ID); err == nil && node.Name != idOrName {
		return nil, ErrGone
	}
	return node, err
}

// Revoked reports whether the container has another key than the machine's URLs were signed with.
// It returns ErrGone for a node whose delete was cut short after revoking it.
func (n *Nodes) Revoked(ctx context.Context, node *Node) (bool, error) {
	key, err := n.swift.TempURLKey(ctx, container(node.ID))
	if err != nil || key != "" {
		return err == nil && keyDigest(key) != node.KeySHA256, err
	}
	entry, err := n.entryOf(ctx, node.Name, node.ID)
	if entry != nil && entry.Leaving {
		return true, ErrGone
	}
	return false, err // the key may only be hidden from this user
}

func keyDigest(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// Status returns what a node last said about itself, or nil if it has said nothing that can be read.
func (n *Nodes) Status(ctx context.Context, id string) (*Status, error) {
	n.statuses.Forget(id)
	return n.RecentStatus(ctx, id)
}

// RecentStatus is Status, unless this process has already read it. A node and its deployments so share one request.
func (n *Nodes) RecentStatus(ctx context.Context, id string) (*Status, error) {
	return n.statuses.Get(ctx, id, func() (*Status, error) {
		report, object, err := readReport[wire.Status](ctx, n.swift, container(id), statusObject)
		if report == nil {
			return nil, err
		}
		return &Status{*report, object.Modified, object.Age}, nil
	})
}

// Container returns the name of the node's Swift container.
func (n *Node) Container() string { return container(n.ID) }
