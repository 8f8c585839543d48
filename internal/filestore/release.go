package filestore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// longestUpload is when the hold of an UploadHolder counts as abandoned. An upload that does take longer starts again.
const longestUpload = 24 * time.Hour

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
	err = c.releaseIf(ctx, prefix, func(_, set string) (bool, error) { return !slices.Contains(keep, set), nil })
	if err == nil {
		_, err = s.swept.Get(ctx, "", func() (struct{}, error) { return struct{}{}, c.releaseAbandoned(ctx) })
	}
	if err != nil {
		return fmt.Errorf("removing unused files from the container %s: %w", c.name, err)
	}
	return nil
}

// releaseAbandoned is for the uploads of killed applies that were never run again.
func (c container) releaseAbandoned(ctx context.Context) error {
	return c.releaseIf(ctx, uploadHolders, func(holder, set string) (bool, error) {
		object, err := c.objects.Get(ctx, c.name, holderObject(set, holder), 1)
		return err == nil && object.Age > longestUpload, store.IgnoreNotFound(err)
	})
}

// releaseIf asks about each hold whose holder's name, with the separator, starts with prefix.
func (c container) releaseIf(ctx context.Context, prefix string, due func(holder, set string) (bool, error)) error {
	names, err := c.list(ctx, holderPrefix+prefix)
	if err != nil {
		return err
	}
	for _, name := range names {
		holder, set, _ := strings.Cut(prefix+name, separator)
		isDue, err := due(holder, set)
		if isDue {
			err = c.release(ctx, holder, set)
		}
		if err != nil {
			return err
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
	return c.objects.Delete(ctx, c.name, holderObject(set, holder))
}

func (c container) isHeld(ctx context.Context, set string) (bool, error) {
	holds, err := c.objects.List(ctx, c.name, holdPrefix+set+separator)
	return len(holds) > 0, err
}

func (c container) removeSet(ctx context.Context, set string) error {
	unlock, err := c.busy.Lock(ctx, removalPrefix+set) // a group's last members all find the set free
	if err != nil {
		return err
	}
	defer unlock()
	for most := 1; ; most *= 2 {
		err := c.asRemoval(ctx, func(ctx context.Context) error {
			_, err := c.deleteUnused(ctx, set, math.MaxInt)
			return err
		})
		if !openstack.IsLimit(err) {
			return err
		}
		// A store with no room for the announcement has none for a new hold either. So a little can go without one.
		if done, err := c.deleteUnused(ctx, set, most); done || err != nil {
			return err
		}
	}
}

// deleteUnused deletes at most so many of a set's objects, unless it is held. The manifest goes last, as it says what
// else there may be.
func (c container) deleteUnused(ctx context.Context, set string, most int) (done bool, err error) {
	if held, err := c.isHeld(ctx, set); held || err != nil {
		return held, err
	}
	c.whole.Forget(set)
	if err := c.unmark(ctx, wholePrefix+set); err != nil {
		return false, err
	}
	manifest, err := c.readManifest(ctx, set)
	if ignoreMissing(err) != nil {
		return false, err
	}
	unused := contents(manifest)
	unused[set] = wire.FileEntry{}
	if err := c.dropNeeded(ctx, unused); err != nil {
		return false, err
	}
	names, err := c.objects.List(ctx, c.name, downloadsPrefix+set+separator)
	if err != nil {
		return false, err
	}
	for _, digest := range slices.Sorted(maps.Keys(unused)) {
		if digest != set {
			names = append(names, ContentObject(digest))
		}
	}
	err = each(ctx, names[:min(most, len(names))], func(ctx context.Context, name string) error { return c.objects.Delete(ctx, c.name, name) })
	if _, manifestUnused := unused[set]; err != nil || len(names) > most || !manifestUnused {
		return len(names) <= most, err
	}
	c.manifests.Forget(set)
	return true, c.objects.Delete(ctx, c.name, ContentObject(set))
}

// dropNeeded takes from digests all that belongs to a set which is held, or which others may still take for whole.
func (c container) dropNeeded(ctx context.Context, digests map[string]wire.FileEntry) error {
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
