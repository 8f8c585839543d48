package filestore

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// fewContents are quicker to ask for one by one than to find in a listing.
const fewContents = atOnce

// Whole reports whether the store has all of a set. It writes nothing, and looks once for each process.
func (s *Store) Whole(ctx context.Context, manifest string) (bool, error) {
	return s.whole.Get(ctx, manifest, func() (bool, error) {
		c, err := s.find(ctx)
		if err != nil {
			return false, ignoreMissing(err)
		}
		read, err := c.readManifest(ctx, manifest)
		if err != nil {
			return false, ignoreMissing(err)
		}
		s.manifests.Put(manifest, read)
		missing, err := c.missing(ctx, manifest, read)
		return len(missing) == 0, err
	})
}

// missing returns a file for each content of a set that the store lacks, in the order of their paths. The listing may
// lag, and what a whole set has may have been deleted by hand, so the store is asked wherever the two disagree.
func (c container) missing(ctx context.Context, set string, manifest wire.Manifest) (missing []wire.FileEntry, err error) {
	files := contents(manifest)
	doubtful := slices.Collect(maps.Values(files))
	if len(files) > fewContents {
		listed, err := c.list(ctx, contentPrefix)
		if err != nil {
			return nil, err
		}
		vouched, err := c.inWholeSets(ctx, set, files)
		if err != nil {
			return nil, err
		}
		missing, doubtful = sortOut(files, listed, vouched)
	}
	var adding sync.Mutex
	err = each(ctx, doubtful, func(ctx context.Context, file wire.FileEntry) error {
		stored, err := store.Has(ctx, c.objects, c.name, ContentObject(file.SHA256))
		if !stored {
			adding.Lock()
			defer adding.Unlock()
			missing = append(missing, file)
		}
		return err
	})
	slices.SortFunc(missing, func(a, b wire.FileEntry) int { return strings.Compare(a.Path, b.Path) })
	return missing, err
}

// sortOut returns the files that are neither in the sorted listing nor vouched for, and those that are only one of the two.
func sortOut(files map[string]wire.FileEntry, listed []string, vouched map[string]bool) (missing, doubtful []wire.FileEntry) {
	for digest, file := range files {
		if _, isListed := slices.BinarySearch(listed, digest); isListed != vouched[digest] {
			doubtful = append(doubtful, file)
		} else if !isListed {
			missing = append(missing, file)
		}
	}
	return missing, doubtful
}

// inWholeSets returns which of a set's files a whole set has.
func (c container) inWholeSets(ctx context.Context, set string, files map[string]wire.FileEntry) (map[string]bool, error) {
	sets, err := c.list(ctx, wholePrefix)
	if slices.Contains(sets, set) {
		sets = []string{set}
	}
	if err != nil {
		return nil, err
	}
	vouched := map[string]bool{}
	var adding sync.Mutex
	return vouched, each(ctx, sets, func(ctx context.Context, other string) error {
		manifest, err := c.Manifest(ctx, other)
		var shared []string
		adding.Lock()
		for _, entry := range manifest.Entries {
			if _, wanted := files[entry.SHA256]; wanted && !vouched[entry.SHA256] {
				shared = append(shared, entry.SHA256)
			}
		}
		adding.Unlock()
		if len(shared) == 0 {
			return ignoreMissing(err)
		}
		whole, err := store.Has(ctx, c.objects, c.name, wholePrefix+other)
		if whole {
			adding.Lock()
			defer adding.Unlock()
			for _, digest := range shared {
				vouched[digest] = true
			}
		}
		return err
	})
}
