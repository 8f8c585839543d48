package swiftstore

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// emptiedPrefix starts a note in the shared container. The rest of its name is a container that is still to be deleted.
const emptiedPrefix = "emptied-"

// MakeContainer sets a key even where the store ignores that, since a missing key shows that a removal has begun.
func (s *Store) MakeContainer(ctx context.Context, name string) (store.Signer, store.Signing, error) {
	key, err := s.makeWithKey(ctx, name)
	if err != nil {
		return nil, store.Signing{}, translate(err)
	}
	s.owned.Store(name, true)
	signer, err := s.swift.ProveSigner(ctx, swift.Probe{Container: name, Key: key, Shared: s.OpenShared})
	if err != nil {
		return nil, store.Signing{}, translate(err)
	}
	method, err := json.Marshal(signer.Scheme)
	return signer, store.Signing{KeySHA256: keyDigest(signer.Key), Method: method}, err
}

// makeWithKey keeps the key of a container that exists, as another pipeline may be making the same node.
func (s *Store) makeWithKey(ctx context.Context, name string) (key string, err error) {
	keys, err := s.swift.SeekContainerKeys(ctx, name, swift.Keys.HasBest)
	exists := err == nil
	if exists {
		exists, err = s.swift.Exists(ctx, name) // it may be another project's
	}
	if openstack.IgnoreNotFound(err) != nil {
		return "", err
	}
	if exists && keys.HasBest() {
		return keys.Best(), nil
	}
	key = swift.NewKey()
	if exists {
		return key, s.swift.SetSecondKey(ctx, name, key)
	}
	return key, s.swift.PutContainer(ctx, name, key)
}

// HasContainer answers for most containers from one listing of those whose names begin alike.
func (s *Store) HasContainer(ctx context.Context, name string) (bool, error) {
	if _, known := s.owned.Load(name); known {
		return true, nil
	}
	kind := kindOf(name)
	names, err := s.firstListing.Get(ctx, kind, func() ([]string, error) { return s.swift.ListContainers(ctx, kind) })
	if err != nil && !openstack.HasStatus(err, http.StatusForbidden) {
		return false, err
	}
	_, exists := slices.BinarySearch(names, name)
	if !exists {
		exists, err = s.swift.Exists(ctx, name)
	}
	if exists {
		s.owned.Store(name, true)
	}
	return exists, translate(err)
}

// kindOf returns the first two words of a name such as heat-node-ID, or else all of it.
func kindOf(container string) string {
	words := strings.SplitAfterN(container, "-", 3)
	return strings.Join(words[:min(len(words), 2)], "")
}

func (s *Store) ContainerAge(ctx context.Context, name string) (time.Duration, error) {
	age, err := s.swift.ContainerAge(ctx, name)
	return age, translate(err)
}

func (s *Store) ListContainers(ctx context.Context, prefix string) ([]string, error) {
	names, err := s.swift.ListContainers(ctx, prefix)
	return names, translate(err)
}

// RemoveContainer leaves a container whose listing lags to a later process. It is empty by then, and has no key.
func (s *Store) RemoveContainer(ctx context.Context, name string, known ...string) error {
	s.sweep(ctx)
	err := s.swift.RemoveContainer(ctx, name, known...)
	if !errors.Is(err, swift.ErrStillListed) {
		return translate(err)
	}
	shared, err := s.OpenShared(ctx)
	if err != nil {
		return err
	}
	return s.Put(ctx, shared, emptiedPrefix+name, []byte("{}"))
}

// sweep deletes, once in a process, the containers that earlier ones have emptied. No caller depends on its success.
func (s *Store) sweep(ctx context.Context) {
	s.swept.Do(func() {
		if err := store.IgnoreNotFound(s.removeEmptied(ctx)); err != nil {
			logging.Warn(ctx, "Could not delete the containers that earlier applies have emptied", map[string]any{"error": err.Error()})
		}
	})
}

func (s *Store) removeEmptied(ctx context.Context) error {
	shared, err := s.FindShared(ctx)
	if err != nil || s.swift.IsKnownRadosGW() {
		return err
	}
	notes, err := s.List(ctx, shared, emptiedPrefix)
	for _, note := range notes {
		err = errors.Join(err, s.finishRemoval(ctx, shared, note))
	}
	return err
}

func (s *Store) finishRemoval(ctx context.Context, shared, note string) error {
	noted, err := store.Has(ctx, s, shared, note)
	if !noted {
		return err
	}
	name := strings.TrimPrefix(note, emptiedPrefix)
	keys, err := s.swift.SeekContainerKeys(ctx, name, swift.Keys.HasBest)
	madeAgain := keys.HasBest()
	if err == nil && !madeAgain {
		err = s.swift.RemoveContainer(ctx, name)
	}
	if errors.Is(err, swift.ErrStillListed) {
		return nil
	}
	if openstack.IgnoreNotFound(err) != nil {
		return err
	}
	return s.Delete(ctx, shared, note)
}
