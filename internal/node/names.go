package node

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
)

// nameEntry leads from a name to a node, since Swift's listings can lag and a lookup must not.
type nameEntry struct {
	ID string `json:"id"`
	// Made tells a node that has vanished from one whose create was cut short.
	Made bool `json:"made,omitempty"`
	// Leaving tells a node whose delete was cut short from one that has vanished.
	Leaving bool `json:"leaving,omitempty"`
}

func nameObject(name string) string { return fmt.Sprintf("node-%x", sha256.Sum256([]byte(name))) }

// reserveName returns the id that a name belongs to: that of a node which has it, else the given one.
// If reuse is set, it also returns the id of a create that was cut short, to be finished.
func (n *Nodes) reserveName(ctx context.Context, name, id string, reuse bool) (reserved string, holder *Node, err error) {
	store, err := n.store.Open(ctx)
	if err != nil {
		return "", nil, err
	}
	entry, err := createJSON(ctx, n.swift, store, nameObject(name), nameEntry{ID: id, Made: !reuse})
	if err != nil || entry.ID == id {
		return id, nil, err
	}
	holder, err = n.Get(ctx, entry.ID)
	switch {
	case err == nil && holder.Name == name:
		return holder.ID, holder, nil
	case err == nil: // it was renamed
	case !errors.Is(err, channel.ErrGone):
		return "", nil, err
	case reuse && !entry.Made:
		return entry.ID, nil, nil
	default:
		if err := n.removeContainer(ctx, entry.ID); err != nil {
			return "", nil, err
		}
	}
	return id, nil, n.store.setEntry(ctx, name, nameEntry{ID: id, Made: !reuse})
}

// entry has no ID if the name is free.
func (s *store) entry(ctx context.Context, name string) (entry nameEntry, err error) {
	container, err := s.Find(ctx)
	if errors.Is(err, channel.ErrNoStore) {
		return entry, nil
	} else if err == nil {
		_, err = readJSON(ctx, s.swift, container, nameObject(name), &entry)
	}
	return entry, err
}

// entryOf returns a name's entry, or nil unless the name belongs to the node with this id.
func (s *store) entryOf(ctx context.Context, name, id string) (*nameEntry, error) {
	entry, err := s.entry(ctx, name)
	if err != nil || entry.ID != id {
		return nil, err
	}
	return &entry, nil
}

func (s *store) setEntry(ctx context.Context, name string, entry nameEntry) error {
	container, err := s.Find(ctx)
	if err != nil {
		return err
	}
	return writeJSON(ctx, s.swift, container, nameObject(name), entry)
}

func (s *store) setLeaving(ctx context.Context, name, id string) error {
	if entry, err := s.entryOf(ctx, name, id); entry == nil {
		return err
	}
	return s.setEntry(ctx, name, nameEntry{ID: id, Made: true, Leaving: true})
}

func (s *store) release(ctx context.Context, name, id string) error {
	if entry, err := s.entryOf(ctx, name, id); entry == nil {
		return err
	}
	container, err := s.Find(ctx)
	if err != nil {
		return err
	}
	return s.swift.DeleteObject(ctx, container, nameObject(name))
}
