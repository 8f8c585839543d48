package filestore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Release drops a holder's holds, but for those on the manifests to keep, and removes what no hold needs any more.
// One that was cut short is finished by the next.
func (s *Store) Release(ctx context.Context, holder string, keep ...string) error {
	if err := checkHolder(holder); err != nil {
		return err
	}
	return s.releaseAll(ctx, holder+separator, keep)
}

// ReleaseNode is Release for all of a node's deployments and one-off runs.
func (s *Store) ReleaseNode(ctx context.Context, nodeID string) error {
	return s.releaseAll(ctx, nodeID+"-", nil)
}

func (s *Store) releaseAll(ctx context.Context, prefix string, keep []string) error {
	c, err := s.find(ctx)
	if err != nil {
		return ignoreMissing(err)
	}
	names, err := c.list(ctx, holderPrefix+prefix)
	if err != nil {
		return err
	}
	for _, name := range names {
		holder, set, _ := strings.Cut(prefix+name, separator)
		if slices.Contains(keep, set) {
			continue
		}
		if err := c.release(ctx, holder, set); err != nil {
			return fmt.Errorf("removing unused files from the container %s: %w", c.name, err)
		}
	}
	return nil
}

func (c container) release(ctx context.Context, holder, set string) error {
	if err := c.unmark(ctx, holdObject(set, holder)); err != nil {
		return err
	}
	held, err := c.isHeld(ctx, set)
	if err == nil && !held {
		err = c.removeSet(ctx, set)
	}
	if err != nil {
		return err
	}
	return c.swift.DeleteObject(ctx, c.name, holderObject(set, holder))
}

func (c container) isHeld(ctx context.Context, set string) (bool, error) {
	return c.swift.ListsAny(ctx, c.name, holdPrefix+set+separator)
}

// removeSet removes the manifest last, as it says what else there may be.
func (c container) removeSet(ctx context.Context, set string) error {
	unlock, err := c.busy.Lock(ctx, removalPrefix+set) // a group's last members all find the set free
	if err != nil {
		return err
	}
	defer unlock()
	return c.asRemoval(ctx, func(ctx context.Context) error {
		if held, err := c.isHeld(ctx, set); held || err != nil {
			return err
		}
		c.whole.Forget(set)
		if err := c.unmark(ctx, wholePrefix+set); err != nil {
			return err
		}
		manifest, err := c.readManifest(ctx, set)
		if ignoreMissing(err) != nil {
			return err
		}
		unused := map[string]bool{set: true}
		for digest := range contents(manifest) {
			unused[digest] = true
		}
		if err := c.dropNeeded(ctx, unused); err != nil {
			return err
		}
		lists, err := c.swift.ListAll(ctx, c.name, downloadsPrefix+set+separator, "")
		if err != nil {
			return err
		}
		names, manifestUnused := lists, unused[set]
		delete(unused, set)
		for digest := range unused {
			names = append(names, ContentObject(digest))
		}
		if err := each(ctx, names, func(ctx context.Context, name string) error { return c.swift.DeleteObject(ctx, c.name, name) }); err != nil || !manifestUnused {
			return err
		}
		c.manifests.Forget(set)
		return c.swift.DeleteObject(ctx, c.name, ContentObject(set))
	})
}

// dropNeeded takes from digests all that belongs to a set which is held, or which others may still take for whole.
func (c container) dropNeeded(ctx context.Context, digests map[string]bool) error {
	held, heldErr := c.listUpTo(ctx, holdPrefix, separator)
	whole, wholeErr := c.list(ctx, wholePrefix)
	if err := errors.Join(heldErr, wholeErr); err != nil {
		return err
	}
	sets := slices.Compact(slices.Sorted(slices.Values(append(held, whole...))))
	var dropping sync.Mutex
	return each(ctx, sets, func(ctx context.Context, set string) error {
		manifest, err := c.Manifest(ctx, set)
		dropping.Lock()
		defer dropping.Unlock()
		delete(digests, set)
		for _, entry := range manifest.Entries {
			delete(digests, entry.SHA256)
		}
		return ignoreMissing(err) // whoever uploads it then waits for this removal
	})
}
