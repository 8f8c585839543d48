package memstore

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Shared is the name of the shared container.
const Shared = "terraform-provider-heat-memory"

func (s *Store) FindShared(ctx context.Context) (string, error) {
	if _, err := s.ContainerAge(ctx, Shared); err != nil {
		return "", err
	}
	return Shared, nil
}

func (s *Store) OpenShared(ctx context.Context) (string, error) {
	name, err := s.FindShared(ctx)
	if !store.IsNotFound(err) {
		return name, err
	}
	_, _, err = s.MakeContainer(ctx, Shared)
	return Shared, err
}

func (s *Store) SetUp(_ context.Context, work func() error) error { return work() }

func (s *Store) MakeContainer(ctx context.Context, name string) (store.Signer, store.Signing, error) {
	var key string
	err := s.write(ctx, Write{Kind: MakeContainer, Container: name}, func() error {
		if s.containers[name] == nil {
			s.containers[name] = &container{made: s.now(), objects: map[string]object{}}
		}
		if s.containers[name].key == "" {
			s.containers[name].key = rand.Text()
		}
		key = s.containers[name].key
		return nil
	})
	if err != nil {
		return nil, store.Signing{}, err
	}
	return signer{name, key}, store.Signing{KeySHA256: digest(key), Method: []byte(`"memory"`)}, nil
}

func (s *Store) HasContainer(ctx context.Context, name string) (bool, error) {
	_, err := s.ContainerAge(ctx, name)
	return err == nil, store.IgnoreNotFound(err)
}

func (s *Store) ContainerAge(ctx context.Context, name string) (time.Duration, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.containers[name] == nil {
		return 0, notFound(name)
	}
	return s.now().Sub(s.containers[name].made), nil
}

func (s *Store) ListContainers(ctx context.Context, prefix string) ([]string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.frozen != nil {
		return withPrefix(slices.Sorted(maps.Keys(s.frozen)), prefix), ctx.Err()
	}
	return withPrefix(slices.Sorted(maps.Keys(s.containers)), prefix), ctx.Err()
}

// RemoveContainer takes the steps that Swift needs, so that a test can stop it between any two.
func (s *Store) RemoveContainer(ctx context.Context, name string, _ ...string) error {
	var objects []string
	err := s.write(ctx, Write{Kind: Revoke, Container: name}, func() error {
		if s.containers[name] == nil {
			return notFound(name)
		}
		s.containers[name].key = ""
		objects = s.names(name)
		return nil
	})
	if err != nil {
		return store.IgnoreNotFound(err)
	}
	for _, object := range objects {
		if err := s.Delete(ctx, name, object); err != nil {
			return err
		}
	}
	return s.write(ctx, Write{Kind: RemoveContainer, Container: name}, func() error {
		delete(s.containers, name)
		return nil
	})
}
