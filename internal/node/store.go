package node

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
)

// storePrefix starts the name of a project's store. It is the whole name of one that was made by 0.2.0 or before.
const storePrefix = "terraform-provider-heat"

var errNoStore = errors.New("the project has no store")

// store is the container that a project's nodes share, and that outlives them. It holds the agents by digest, and
// an entry for each node's name.
type store struct {
	cloud *openstack.Cloud
	swift *swift.Client

	found, opened, agentURLs keyed.Cache[string]
	users                    sync.RWMutex
}

// chooseStore picks from a project's own containers, in order. A store that bears the project's id is made only where
// there is no other, so whichever is chosen once is chosen from then on.
func chooseStore(containers []string, named string) string {
	if i := slices.IndexFunc(containers, func(name string) bool { return strings.HasPrefix(name, named) }); i >= 0 {
		return containers[i]
	}
	if slices.Contains(containers, storePrefix) {
		return storePrefix
	}
	return ""
}

// namedForProject is the name of a new store, since on RadosGW all projects may share one set of names.
func (s *store) namedForProject(ctx context.Context) (string, error) {
	scope, err := s.cloud.Scope(ctx)
	return storePrefix + "-" + scope.ProjectID, err
}

// find writes nothing, and returns errNoStore if there is none.
func (s *store) find(ctx context.Context) (string, error) {
	return s.found.Get(ctx, "", func() (string, error) {
		named, err := s.namedForProject(ctx)
		if err != nil {
			return "", err
		}
		// A listing that fails or lags is made up for below.
		containers, err := s.swift.ListContainers(ctx, storePrefix)
		if name := chooseStore(containers, named); name != "" || openstack.IsTransient(err) {
			return name, err
		}
		for _, name := range []string{named, storePrefix} {
			if owned, err := s.swift.Owns(ctx, name); owned || err != nil {
				return name, err
			}
		}
		return "", errNoStore
	})
}

// open is find, but makes the store if need be.
func (s *store) open(ctx context.Context) (string, error) {
	return s.opened.Get(ctx, "", func() (string, error) {
		name, err := s.find(ctx)
		if err == nil {
			// Swift may list a container that is gone. RadosGW does not, and refuses this for one that has been given an ACL.
			if err = s.swift.PutContainer(ctx, name, ""); errors.Is(err, swift.ErrNameTaken) {
				err = nil
			}
		}
		if !errors.Is(err, errNoStore) {
			return name, err
		}
		if name, err = s.namedForProject(ctx); err != nil {
			return "", err
		}
		if err = s.swift.PutContainer(ctx, name, ""); err == nil {
			s.found.Put("", name)
		}
		if !errors.Is(err, swift.ErrNameTaken) {
			return name, err
		}
		// Someone has taken the name on purpose. One that they cannot guess is found in the account's listing.
		if err := s.swift.PutContainer(ctx, name+"-"+strings.ToLower(rand.Text()), ""); err != nil {
			return "", err
		}
		return s.find(ctx)
	})
}

// use runs work that may open the store. If the cloud turns out to take no signed URL, or no further container, it
// removes a store that holds nothing.
func (s *store) use(ctx context.Context, work func() error) error {
	s.users.RLock()
	err := work()
	s.users.RUnlock()
	if _, refused := errors.AsType[*swift.RefusedError](err); !refused && !openstack.IsLimit(err) {
		return err
	}
	s.users.Lock()
	defer s.users.Unlock()
	if name, findErr := s.find(ctx); findErr == nil {
		_, removeErr := s.swift.RemoveIfEmpty(ctx, name)
		err = errors.Join(err, removeErr)
	}
	s.found.Forget("")
	s.opened.Forget("")
	return err
}
