package channel

import (
	"cmp"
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

// ErrNoStore is a project in which no node or run has made the store yet.
var ErrNoStore = errors.New("the project has no store")

// Store is the container that all of a project's channels share, and that outlives them.
type Store struct {
	cloud *openstack.Cloud
	swift *swift.Client

	found, opened keyed.Cache[string]
	users         sync.RWMutex
}

// NewStore makes no request.
func NewStore(cloud *openstack.Cloud, swift *swift.Client) *Store {
	return &Store{cloud: cloud, swift: swift}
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
func (s *Store) namedForProject(ctx context.Context) (string, error) {
	scope, err := s.cloud.Scope(ctx)
	return storePrefix + "-" + scope.ProjectID, err
}

// Find writes nothing, and returns ErrNoStore if there is none.
func (s *Store) Find(ctx context.Context) (string, error) {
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
		return "", ErrNoStore
	})
}

// Open is Find, but makes the store if need be.
func (s *Store) Open(ctx context.Context) (string, error) {
	return s.opened.Get(ctx, "", func() (string, error) {
		name, err := s.Find(ctx)
		if err == nil {
			// Swift may list a container that is gone. RadosGW does not, and refuses this for one that has been given an ACL.
			if err = s.swift.PutContainer(ctx, name, ""); errors.Is(err, swift.ErrNameTaken) {
				err = nil
			}
		}
		if !errors.Is(err, ErrNoStore) {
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
		return s.Find(ctx)
	})
}

// Use runs work that may open the store. If the cloud turns out to take no signed URL, or no further container, it
// removes a store that holds nothing.
func (s *Store) Use(ctx context.Context, work func() error) error {
	s.users.RLock()
	err := work()
	s.users.RUnlock()
	if _, refused := errors.AsType[*swift.RefusedError](err); !refused && !openstack.IsLimit(err) {
		return err
	}
	s.users.Lock()
	defer s.users.Unlock()
	if name, findErr := s.Find(ctx); findErr == nil {
		_, removeErr := s.swift.RemoveIfEmpty(ctx, name)
		err = errors.Join(err, removeErr)
	}
	s.found.Forget("")
	s.opened.Forget("")
	return err
}

// MakeContainer returns a proven signer for a container from which no URL has been handed out yet. The container gets
// a key even where the store ignores that, since a missing key is how a refresh sees that a delete has begun.
func (s *Store) MakeContainer(ctx context.Context, name string) (swift.Signer, error) {
	keys, err := s.swift.ContainerKeys(ctx, name)
	if openstack.IgnoreNotFound(err) != nil {
		return swift.Signer{}, err
	}
	// Another pipeline that is making the same node may have set one. Writing it again shows that the container is ours.
	key := cmp.Or(keys.Best(), swift.NewKey())
	if err := s.swift.PutContainer(ctx, name, key); err != nil {
		return swift.Signer{}, err
	}
	return s.swift.ProveSigner(ctx, swift.Probe{Container: name, Key: key, Shared: s.Open})
}
