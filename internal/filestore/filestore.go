// Package filestore keeps the content of files in the project's shared container, by SHA-256, for as long as a config,
// a deployment or a one-off run holds a set that has it.
//
// Pipelines share the container and it has no compare-and-swap, so each side writes before it reads. A holder writes
// its hold, waits for the removals that are under way, and only then looks at what is there. A removal announces
// itself, and only then reads the holds. So the removal sees the hold, or the holder sees what the removal has left.
package filestore

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// atOnce is how many requests are made at a time for a set, and how many uploads in all.
const atOnce = 8

// ErrMissing is a set of which the store lacks the manifest or some content.
var ErrMissing = errors.New("the files are not in the object store")

// Store is a project's file content. A set of files goes by the SHA-256 of its manifest.
type Store struct {
	objects store.Store

	manifests keyed.Cache[wire.Manifest]
	// whole is what this process last saw of each set.
	whole keyed.Cache[bool]
	swept keyed.Cache[struct{}]
	// busy is by the name of an object.
	busy    keyed.Locks
	uploads chan struct{}
}

// New makes no request.
func New(objects store.Store) *Store {
	return &Store{objects: objects, uploads: make(chan struct{}, atOnce)}
}

// container is the shared container, once its name is known.
type container struct {
	*Store
	name string
}

// find returns ErrMissing in a project that has no shared container.
func (s *Store) find(ctx context.Context) (container, error) {
	name, err := s.objects.FindShared(ctx)
	if store.IsNotFound(err) {
		err = ErrMissing
	}
	return container{s, name}, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, ErrMissing) {
		return nil
	}
	return err
}

// Manifest returns the manifest that has a digest, or ErrMissing. Callers share it, and must not change it.
func (s *Store) Manifest(ctx context.Context, digest string) (wire.Manifest, error) {
	return s.manifests.Get(ctx, digest, func() (wire.Manifest, error) {
		c, err := s.find(ctx)
		if err != nil {
			return wire.Manifest{}, err
		}
		return c.readManifest(ctx, digest)
	})
}

// readManifest takes a damaged one for missing, so that it is uploaded again.
func (c container) readManifest(ctx context.Context, digest string) (manifest wire.Manifest, err error) {
	object, err := c.objects.Get(ctx, c.name, ContentObject(digest), wire.MaxManifestBytes)
	if store.IsNotFound(err) {
		return manifest, fmt.Errorf("%w: the container %s has no object %s", ErrMissing, c.name, ContentObject(digest))
	} else if err != nil {
		return manifest, fmt.Errorf("reading a list of files: %w", err)
	}
	if fmt.Sprintf("%x", sha256.Sum256(object.Body)) != digest || json.Unmarshal(object.Body, &manifest) != nil {
		return wire.Manifest{}, fmt.Errorf("%w: the object %s/%s is damaged", ErrMissing, c.name, ContentObject(digest))
	}
	return manifest, nil
}

// contents returns, by SHA-256, the first file of a manifest with each content that is not empty.
func contents(manifest wire.Manifest) map[string]wire.FileEntry {
	files := map[string]wire.FileEntry{}
	for _, entry := range manifest.Entries {
		if _, seen := files[entry.SHA256]; !seen && entry.SHA256 != "" && entry.Size > 0 {
			files[entry.SHA256] = entry
		}
	}
	return files
}

// each works on several items at once, and stops at the first error.
func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, item := range items {
		group.Go(func() error {
			if err := running.Err(); err != nil {
				return err
			}
			return work(running, item)
		})
	}
	return group.Wait()
}
