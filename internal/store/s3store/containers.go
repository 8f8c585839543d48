package s3store

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const (
	markerPrefix = "containers/"
	sharedPrefix = "terraform-provider-heat-"
	// sweptPrefix is what store.NodePrefix and store.RunPrefix start with, so that one listing has both.
	sweptPrefix     = "heat-"
	parallelDeletes = 8
)

// sweptName matches the random names of nodes' and runs' containers. Any other folder may be a user's, and is never swept.
var sweptName = regexp.MustCompile(`^(` + store.NodePrefix + `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|` + store.RunPrefix + `[A-Z2-7]{26,})$`)

func (s *Store) sharedName(ctx context.Context) (string, error) {
	scope, err := s.cloud.Scope(ctx)
	return sharedPrefix + scope.ProjectID, err
}

func (s *Store) FindShared(ctx context.Context) (string, error) {
	name, err := s.sharedName(ctx)
	if err != nil {
		return "", err
	}
	return name, s.require(ctx, name)
}

func (s *Store) OpenShared(ctx context.Context) (string, error) {
	name, err := s.FindShared(ctx)
	if store.IsNotFound(err) {
		err = s.mark(ctx, name)
	}
	return name, err
}

func (s *Store) SetUp(ctx context.Context, work func() error) error {
	if err := s.checkBucket(ctx); err != nil {
		return err
	}
	s.sweep(ctx)
	return work()
}

func (s *Store) MakeContainer(ctx context.Context, name string) (store.Signer, store.Signing, error) {
	if err := s.mark(ctx, name); err != nil {
		return nil, store.Signing{}, err
	}
	return s.signerFor(ctx, name)
}

func (s *Store) mark(ctx context.Context, container string) error {
	if err := s.checkBucket(ctx); err != nil {
		return err
	}
	if err := s.bucket.Put(ctx, markerPrefix+container, []byte("{}")); err != nil {
		return err
	}
	s.known.Store(container, true)
	return nil
}

func (s *Store) isKnown(container string) bool {
	exists, _ := s.known.Load(container)
	return exists == true
}

// require fails with ErrNotFound unless a container exists. It asks each time, as another process may have destroyed
// a node, whose machine could still read whatever is written. The shared container is never removed.
func (s *Store) require(ctx context.Context, container string) error {
	if container == publicContainer || strings.HasPrefix(container, sharedPrefix) && s.isKnown(container) {
		return nil
	}
	_, err := s.ContainerAge(ctx, container)
	return err
}

func (s *Store) ContainerAge(ctx context.Context, name string) (time.Duration, error) {
	marker, err := s.bucket.Stat(ctx, markerPrefix+name)
	if store.IsNotFound(err) {
		s.known.Store(name, false)
		return 0, fmt.Errorf("the S3 bucket %q has no container %s: %w", s.bucket.Name(), name, store.ErrNotFound)
	}
	if err == nil {
		s.known.Store(name, true)
	}
	return marker.Age, err
}

// HasContainer answers for most containers from one listing.
func (s *Store) HasContainer(ctx context.Context, name string) (bool, error) {
	_, err := s.firstListing.Get(ctx, "", func() (struct{}, error) {
		names, err := s.ListContainers(ctx, "")
		for _, name := range names {
			s.known.LoadOrStore(name, true)
		}
		return struct{}{}, err
	})
	if err == nil && !s.isKnown(name) {
		err = s.require(ctx, name)
	}
	return err == nil, store.IgnoreNotFound(err)
}

func (s *Store) ListContainers(ctx context.Context, prefix string) ([]string, error) {
	markers, err := s.bucket.List(ctx, markerPrefix+prefix)
	return namesAfter(markerPrefix, markers), err
}

// RemoveContainer takes the marker last, so that a container which is gone has nothing left to read.
// It needs no known names, as the listings of S3 are exact.
func (s *Store) RemoveContainer(ctx context.Context, name string, _ ...string) error {
	s.sweep(ctx)
	if err := s.empty(ctx, name); err != nil {
		return err
	}
	if err := s.bucket.Delete(ctx, markerPrefix+name); err != nil {
		return err
	}
	s.known.Store(name, false)
	return s.empty(ctx, name) // a write may have been under way
}

func (s *Store) empty(ctx context.Context, container string) error {
	objects, err := s.bucket.List(ctx, keyOf(container, ""))
	if err != nil {
		return err
	}
	return s.deleteAll(ctx, namesAfter("", objects))
}

func (s *Store) deleteAll(ctx context.Context, keys []string) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDeletes)
	for _, key := range keys {
		group.Go(func() error { return s.bucket.Delete(ctx, key) })
	}
	return group.Wait()
}

// sweep deletes, once in a process, what old URLs and killed processes have left. No caller depends on its success.
func (s *Store) sweep(ctx context.Context) {
	s.swept.Do(func() {
		err := errors.Join(s.removeStrays(ctx), s.bucket.RemoveOldProbes(ctx, privateProbes...))
		if err != nil {
			logging.Warn(ctx, "Could not delete what has been left in the bucket", map[string]any{"error": err.Error()})
		}
	})
}

// removeStrays deletes the objects of containers that are gone. A bucket that is not this project's is left alone.
func (s *Store) removeStrays(ctx context.Context) error {
	if _, err := s.readOwner(ctx); err != nil {
		return store.IgnoreNotFound(err)
	}
	folders, err := s.bucket.ListFolders(ctx, sweptPrefix)
	if err != nil {
		return err
	}
	containers, err := s.ListContainers(ctx, sweptPrefix)
	if err != nil {
		return err
	}
	for _, folder := range folders {
		_, exists := slices.BinarySearch(containers, folder)
		if !exists && sweptName.MatchString(folder) {
			err = errors.Join(err, s.removeStraysOf(ctx, folder))
		}
	}
	return err
}

// removeStraysOf looks for the marker after it has listed, so that it spares a container that is made meanwhile.
func (s *Store) removeStraysOf(ctx context.Context, container string) error {
	objects, err := s.bucket.List(ctx, keyOf(container, ""))
	if err != nil || len(objects) == 0 {
		return err
	}
	if err := s.require(ctx, container); !store.IsNotFound(err) {
		return err
	}
	return s.deleteAll(ctx, namesAfter("", objects))
}
