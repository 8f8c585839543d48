// Package filestore keeps the content of shipped files in the project's shared container.
//
// Each config, deployment, group or action is an Owner with its own copy of what it ships, and removes only that. So
// nobody needs to know who else uses a file. An owner's index names each of its objects from before that is written
// until after it is deleted, so the next Keep finishes whatever a kill has cut short. A listing is only a hint: it
// finds an object to copy in place of an upload, and owners that may have been abandoned.
package filestore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// atOnce is how many requests are made at a time for one set, and how many transfers in all.
const atOnce = 8

// ErrMissing is a set of which the store lacks the manifest or some content.
var ErrMissing = errors.New("the files are not in the object store")

// Store is a project's file content. A set of files goes by the SHA-256 of its manifest.
type Store struct {
	objects store.Store

	manifests keyed.Cache[wire.Manifest]
	// accounts has an *account for each Owner that this process has dealt with.
	accounts sync.Map
	// busy is locked by Owner, and sending by the name of a part.
	busy, sending keyed.Locks
	transfers     chan struct{}
	originals     originals

	oldHolds                   keyed.Cache[[]Ref]
	sweptDrafts, sampledOwners sync.Once
}

// New makes no request.
func New(objects store.Store) *Store {
	return &Store{objects: objects, transfers: make(chan struct{}, atOnce)}
}

// shared is a Store once the name of the shared container is known.
type shared struct {
	*Store
	container string
}

// find returns ErrMissing in a project that has no shared container.
func (s *Store) find(ctx context.Context) (shared, error) {
	container, err := s.objects.FindShared(ctx)
	if store.IsNotFound(err) {
		return shared{}, ErrMissing
	}
	return shared{s, container}, err
}

func ignoreMissing(err error) error {
	if errors.Is(err, ErrMissing) {
		return nil
	}
	return err
}

func (s shared) has(ctx context.Context, name string) (bool, error) {
	return store.Has(ctx, s.objects, s.container, name)
}

func (s shared) deleteAll(ctx context.Context, names []string) error {
	return each(ctx, names, func(ctx context.Context, name string) error {
		return s.objects.Delete(ctx, s.container, name)
	})
}

// list returns what follows the prefix in each name that the listing shows.
func (s shared) list(ctx context.Context, prefix string) ([]string, error) {
	names, err := s.objects.List(ctx, s.container, prefix)
	for i, name := range names {
		names[i] = name[len(prefix):]
	}
	return names, store.IgnoreNotFound(err)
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

func digestOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
