package filestore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ManifestOf returns a set's manifest, or ErrMissing. Callers share it, and must not change it.
func (s *Store) ManifestOf(ctx context.Context, ref Ref) (wire.Manifest, error) {
	return s.manifests.Get(ctx, ref.Manifest, func() (wire.Manifest, error) {
		in, err := s.find(ctx)
		if err != nil {
			return wire.Manifest{}, err
		}
		set, err := in.locate(ctx, ref)
		return set.manifest, err
	})
}

// Complete reports whether the store has all of a set. It writes nothing.
func (s *Store) Complete(ctx context.Context, ref Ref) (bool, error) {
	in, err := s.find(ctx)
	if err != nil {
		return false, ignoreMissing(err)
	}
	set, err := in.locate(ctx, ref)
	if err != nil {
		return false, ignoreMissing(err)
	}
	lost, err := in.absent(ctx, set.parts, set.object)
	return err == nil && len(lost) == 0, err
}

// storedSet is a set as the store has it.
type storedSet struct {
	manifest wire.Manifest
	encoded  []byte
	parts    []part
	// manifestObject is an object's name, and object gives that of a part.
	manifestObject string
	object         func(part string) string
}

// locate finds the owner's copy of a set, or else what 0.3 has stored of it.
func (s shared) locate(ctx context.Context, ref Ref) (storedSet, error) {
	if err := ref.check(); err != nil {
		return storedSet{}, err
	}
	set, err := s.locateOwned(ctx, ref)
	if !errors.Is(err, ErrMissing) {
		return set, err
	}
	old, oldErr := s.locateOld(ctx, ref.Manifest)
	if errors.Is(oldErr, ErrMissing) {
		return storedSet{}, err
	}
	return old, oldErr
}

func (s shared) locateOwned(ctx context.Context, ref Ref) (storedSet, error) {
	set, err := s.readManifest(ctx, ref.Owner.object(manifestPart+ref.Manifest), ref.Manifest)
	set.parts, set.object = layOut(set.manifest), ref.Owner.object
	return set, err
}

// readManifest takes a damaged one for missing, so that it is uploaded again.
func (s shared) readManifest(ctx context.Context, name, digest string) (storedSet, error) {
	object, err := s.objects.Get(ctx, s.container, name, wire.MaxManifestBytes)
	if store.IsNotFound(err) {
		return storedSet{}, fmt.Errorf("%w: the container %s has no object %s", ErrMissing, s.container, name)
	}
	if err != nil {
		return storedSet{}, fmt.Errorf("reading a list of files: %w", err)
	}
	set := storedSet{encoded: object.Body, manifestObject: name}
	err = json.Unmarshal(object.Body, &set.manifest)
	if err != nil || digestOf(object.Body) != digest {
		return storedSet{}, fmt.Errorf("%w: the object %s/%s is damaged", ErrMissing, s.container, name)
	}
	s.manifests.Put(digest, set.manifest)
	return set, nil
}

// absent asks the store about each part, and returns those that it lacks, in the order of their paths.
func (s shared) absent(ctx context.Context, parts []part, object func(part string) string) (lacking []part, err error) {
	var adding sync.Mutex
	err = each(ctx, parts, func(ctx context.Context, next part) error {
		stored, err := s.has(ctx, object(next.name))
		if err != nil || stored {
			return err
		}
		adding.Lock()
		defer adding.Unlock()
		lacking = append(lacking, next)
		return nil
	})
	slices.SortFunc(lacking, func(a, b part) int { return strings.Compare(a.files[0].Path, b.files[0].Path) })
	return lacking, err
}
