package node

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
)

// storeContainer is shared by a project's nodes, and outlives them. It holds the agents by digest, and an entry for
// each node's name.
const storeContainer = "terraform-provider-heat"

// forever is the expiry of URLs in user data, which can never be renewed. Removing their key revokes them.
var forever = time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)

// nameEntry leads from a name to a node, since Swift's listings can lag and a lookup must not.
type nameEntry struct {
	ID string `json:"id"`
	// Made tells a node that has vanished from one whose create was cut short.
	Made bool `json:"made,omitempty"`
	// Leaving tells a node whose delete was cut short from one that has vanished.
	Leaving bool `json:"leaving,omitempty"`
}

func nameObject(name string) string { return fmt.Sprintf("node-%x", sha256.Sum256([]byte(name))) }

func (n *Nodes) openStore(ctx context.Context) error {
	_, err := n.stored.Get(ctx, storeContainer, func() (string, error) { return "", n.swift.PutContainer(ctx, storeContainer, "") })
	return err
}

// agentURL returns where a node gets its agent: the user's mirror, or the store once the agent is in it.
func (n *Nodes) agentURL(ctx context.Context, spec Spec) (url, digest string, err error) {
	if spec.Agent == "" {
		return "", "", nil
	}
	ref, err := artifact.ParseRef(spec.Agent)
	if err != nil || spec.AgentURL != "" {
		return spec.AgentURL, ref.SHA256, err
	}
	url, err = n.stored.Get(ctx, ref.SHA256, func() (string, error) { return n.storeAgent(ctx, ref) })
	return url, ref.SHA256, err
}

func (n *Nodes) storeAgent(ctx context.Context, ref artifact.Ref) (string, error) {
	key, err := n.swift.EnsureTempURLKey(ctx, storeContainer)
	if err != nil {
		return "", err
	}
	object := "agent-" + ref.SHA256
	stored, err := n.swift.HasObject(ctx, storeContainer, object)
	if err != nil {
		return "", err
	}
	if !stored {
		agent, err := artifact.Load(ref.Arch)
		if err != nil {
			return "", err
		}
		if agent.Ref != ref {
			return "", fmt.Errorf("the agent %s is neither in this provider nor in the project's store; use the artifact of data heat_agent, or set agent_url", ref)
		}
		if err := n.swift.PutObject(ctx, storeContainer, object, agent.Binary, 0); err != nil {
			return "", fmt.Errorf("storing the agent: %w", err)
		}
		// A project's first two pipelines can each set a key. By now the later one has landed.
		if key, err = n.swift.EnsureTempURLKey(ctx, storeContainer); err != nil {
			return "", err
		}
	}
	signer, err := n.swift.Signer(ctx, storeContainer, key)
	return signer.URL(http.MethodGet, object, forever), err
}

// reserveName returns the id that a name belongs to: that of a node which has it, else the given one.
// If reuse is set, it also returns the id of a create that was cut short, to be finished.
func (n *Nodes) reserveName(ctx context.Context, name, id string, reuse bool) (reserved string, holder *Node, err error) {
	if err := n.openStore(ctx); err != nil {
		return "", nil, err
	}
	entry, err := createJSON(ctx, n, storeContainer, nameObject(name), nameEntry{ID: id, Made: !reuse})
	if err != nil || entry.ID == id {
		return id, nil, err
	}
	holder, err = n.Get(ctx, entry.ID)
	switch {
	case err == nil && holder.Name == name:
		return holder.ID, holder, nil
	case err == nil: // it was renamed
	case !errors.Is(err, ErrGone):
		return "", nil, err
	case reuse && !entry.Made:
		return entry.ID, nil, nil
	default:
		if err := n.swift.RemoveContainer(ctx, container(entry.ID)); err != nil {
			return "", nil, err
		}
	}
	return id, nil, n.writeJSON(ctx, storeContainer, nameObject(name), nameEntry{ID: id, Made: !reuse})
}

// entryOf returns a name's entry, or nil unless the name belongs to the node with this id.
func (n *Nodes) entryOf(ctx context.Context, name, id string) (*nameEntry, error) {
	var entry nameEntry
	if found, err := n.readJSON(ctx, storeContainer, nameObject(name), &entry); !found || entry.ID != id {
		return nil, err
	}
	return &entry, nil
}

func (n *Nodes) markLeaving(ctx context.Context, name, id string) error {
	if entry, err := n.entryOf(ctx, name, id); entry == nil {
		return err
	}
	return n.writeJSON(ctx, storeContainer, nameObject(name), nameEntry{ID: id, Made: true, Leaving: true})
}

func (n *Nodes) releaseName(ctx context.Context, name, id string) error {
	if entry, err := n.entryOf(ctx, name, id); entry == nil {
		return err
	}
	return n.swift.DeleteObject(ctx, storeContainer, nameObject(name))
}
