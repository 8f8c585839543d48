package swiftstore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// sharedPrefix starts the name of the shared container. It is the whole name of one that was made by 0.2.0 or before.
const sharedPrefix = "terraform-provider-heat"

// chooseShared picks from a project's own containers, in order. One that bears the project's id is made only where
// there is no other, so whichever is chosen once is chosen from then on.
func chooseShared(containers []string, named string) (name string, found bool) {
	for _, container := range containers {
		if strings.HasPrefix(container, named) {
			return container, true
		}
	}
	return sharedPrefix, slices.Contains(containers, sharedPrefix)
}

// namedForProject is the name of a new shared container, since on RadosGW all projects may share one set of names.
func (s *Store) namedForProject(ctx context.Context) (string, error) {
	scope, err := s.cloud.Scope(ctx)
	return sharedPrefix + "-" + scope.ProjectID, err
}

func (s *Store) FindShared(ctx context.Context) (string, error) {
	name, err := s.sharedFound.Get(ctx, "", func() (string, error) { return s.findShared(ctx) })
	return name, translate(err)
}

func (s *Store) findShared(ctx context.Context) (string, error) {
	named, err := s.namedForProject(ctx)
	if err != nil {
		return "", err
	}
	containers, err := s.swift.ListContainers(ctx, sharedPrefix)
	if openstack.IsTransient(err) {
		return "", err
	}
	name, found := chooseShared(containers, named)
	if found {
		return name, nil
	}
	// The listing may have been refused, or may lag.
	for _, name := range []string{named, sharedPrefix} {
		exists, err := s.swift.Exists(ctx, name)
		if exists || err != nil {
			return name, err
		}
	}
	return "", fmt.Errorf("the project has no shared container yet: %w", store.ErrNotFound)
}

func (s *Store) OpenShared(ctx context.Context) (string, error) {
	name, err := s.sharedOpened.Get(ctx, "", func() (string, error) { return s.openShared(ctx) })
	return name, translate(err)
}

func (s *Store) openShared(ctx context.Context) (string, error) {
	name, err := s.FindShared(ctx)
	if store.IsNotFound(err) {
		return s.makeShared(ctx)
	}
	if err != nil || s.swift.IsKnownRadosGW() {
		return name, err
	}
	_, err = s.swift.ContainerAge(ctx, name)
	if openstack.IsNotFound(err) { // Swift may list a container that is gone
		err = s.swift.PutContainer(ctx, name, "")
	}
	return name, err
}

func (s *Store) makeShared(ctx context.Context) (string, error) {
	name, err := s.namedForProject(ctx)
	if err != nil {
		return "", err
	}
	err = s.swift.PutContainer(ctx, name, "")
	if err == nil {
		s.sharedFound.Put("", name)
	}
	if !errors.Is(err, swift.ErrNameTaken) {
		return name, err
	}
	// Someone has taken the name on purpose. One that they cannot guess is found in the account's listing.
	if err := s.swift.PutContainer(ctx, name+"-"+strings.ToLower(rand.Text()), ""); err != nil {
		return "", err
	}
	return s.FindShared(ctx)
}

// SetUp removes an empty shared container if the cloud turns out to take no signed URL, or no further container.
func (s *Store) SetUp(ctx context.Context, work func() error) error {
	s.sweep(ctx)
	s.settingUp.RLock()
	err := work()
	s.settingUp.RUnlock()
	_, refused := errors.AsType[*swift.RefusedError](err)
	if !refused && !openstack.IsLimit(err) {
		return err
	}
	s.settingUp.Lock()
	defer s.settingUp.Unlock()
	return errors.Join(err, s.removeSharedIfEmpty(ctx))
}

// removeSharedIfEmpty keeps a container that has a key: its listing may only lag, and nodes depend on that key.
func (s *Store) removeSharedIfEmpty(ctx context.Context) error {
	defer s.sharedFound.Forget("")
	defer s.sharedOpened.Forget("")
	name, err := s.FindShared(ctx)
	if err != nil {
		return store.IgnoreNotFound(err)
	}
	hasKey, err := s.swift.HasObject(ctx, name, keyMarker)
	if hasKey || err != nil {
		return err
	}
	_, err = s.swift.RemoveIfEmpty(ctx, name)
	return err
}
