package node

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// nameEntry leads from a name to a node, since listings can lag and a lookup must not.
type nameEntry struct {
	ID string `json:"id"`
	// Made tells a node that has vanished from one whose create was cut short.
	Made bool `json:"made,omitempty"`
	// Leaving tells a node whose delete was cut short from one that has vanished.
	Leaving bool `json:"leaving,omitempty"`
}

const namePrefix = "node-"

func nameObject(name string) string {
	return fmt.Sprintf("%s%x", namePrefix, sha256.Sum256([]byte(name)))
}

// reserveName returns the id that a name belongs to: that of a node which has it, else that of the wanted entry.
// For a node that is not made yet, it also returns the id of a create that was cut short, to be finished.
func (n *Nodes) reserveName(ctx context.Context, name string, wanted nameEntry) (id string, holder *Node, err error) {
	shared, err := n.store.OpenShared(ctx)
	if err != nil {
		return "", nil, err
	}
	entry, err := createJSON(ctx, n.store, shared, nameObject(name), wanted)
	if err != nil || entry.ID == wanted.ID {
		return wanted.ID, nil, err
	}
	holder, err = n.Get(ctx, entry.ID)
	switch {
	case err == nil && holder.Name == name:
		return holder.ID, holder, nil
	case err == nil: // it was renamed
	case !errors.Is(err, channel.ErrGone):
		return "", nil, err
	case !wanted.Made && !entry.Made:
		return entry.ID, nil, nil
	default:
		if err := n.removeContainer(ctx, entry.ID); err != nil {
			return "", nil, err
		}
	}
	return wanted.ID, nil, n.setName(ctx, name, wanted)
}

// lookUpName returns an entry with no ID if the name is free.
func (n *Nodes) lookUpName(ctx context.Context, name string) (nameEntry, error) {
	var entry nameEntry
	shared, err := n.store.FindShared(ctx)
	if err != nil {
		return entry, store.IgnoreNotFound(err)
	}
	_, err = readJSON(ctx, n.store, shared, nameObject(name), &entry)
	return entry, err
}

func (n *Nodes) setName(ctx context.Context, name string, entry nameEntry) error {
	shared, err := n.store.FindShared(ctx)
	if err != nil {
		return err
	}
	return writeJSON(ctx, n.store, shared, nameObject(name), entry)
}

// isLeaving reports whether a Delete of the node has come as far as its container.
func (n *Nodes) isLeaving(ctx context.Context, name, id string) (bool, error) {
	entry, err := n.lookUpName(ctx, name)
	return entry.ID == id && entry.Leaving, err
}

// setLeaving does nothing unless the name belongs to the node with this id.
func (n *Nodes) setLeaving(ctx context.Context, name, id string) error {
	entry, err := n.lookUpName(ctx, name)
	if err != nil || entry.ID != id {
		return err
	}
	return n.setName(ctx, name, nameEntry{ID: id, Made: true, Leaving: true})
}

// releaseName does nothing unless the name belongs to the node with this id.
func (n *Nodes) releaseName(ctx context.Context, name, id string) error {
	entry, err := n.lookUpName(ctx, name)
	if err != nil || entry.ID != id {
		return err
	}
	shared, err := n.store.FindShared(ctx)
	if err != nil {
		return err
	}
	return n.store.Delete(ctx, shared, nameObject(name))
}
