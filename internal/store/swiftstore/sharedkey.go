package swiftstore

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

const (
	// keyMarker is in a shared container that has been given a key. An object can be read from its newest replica,
	// and a container's metadata cannot.
	keyMarker = "has-key"
	// keyCacheTime is above the minute for which Swift's proxies remember a container's keys.
	keyCacheTime = 75 * time.Second
)

// SharedSigner returns once the store has been seen to take the signer's URLs.
func (s *Store) SharedSigner(ctx context.Context, signing store.Signing) (store.Signer, error) {
	scheme, err := schemeOf(signing)
	if err != nil {
		return nil, err
	}
	signer, err := s.sharedSigners.Get(ctx, fmt.Sprint(scheme), func() (swift.Signer, error) { return s.newSharedSigner(ctx, scheme) })
	if err != nil {
		return nil, translate(err)
	}
	return signer, nil
}

func (s *Store) newSharedSigner(ctx context.Context, scheme swift.Scheme) (swift.Signer, error) {
	container, err := s.OpenShared(ctx)
	if err != nil {
		return swift.Signer{}, err
	}
	var key string
	if scheme.AccountKey {
		key, err = s.bestAccountKey(ctx)
	} else {
		key, err = s.sharedKey(ctx, container)
	}
	if err != nil {
		return swift.Signer{}, err
	}
	signer, err := s.swift.Signer(ctx, container, scheme, key)
	if err != nil {
		return signer, err
	}
	url := signer.URL(http.MethodGet, keyMarker, store.Forever)
	patience, cancel := context.WithTimeout(ctx, keyCacheTime)
	defer cancel()
	err = openstack.Wait(patience, func(ctx context.Context) (bool, error) {
		accepted, err := s.swift.Accepts(ctx, url)
		if accepted || err != nil {
			return accepted, err
		}
		// A proxy may remember the answer of a replica that lacks the key. To ask again replaces that.
		_, err = s.swift.ContainerKeys(ctx, container)
		return false, err
	})
	if err != nil {
		return signer, fmt.Errorf("waiting for the object store to take a signed URL for the container %s: %w", container, err)
	}
	return signer, nil
}

func (s *Store) bestAccountKey(ctx context.Context) (string, error) {
	keys, err := s.swift.SeekAccountKeys(ctx, swift.Keys.HasBest)
	if err == nil && !keys.HasBest() {
		err = errors.New("the account has no temp URL key any more to sign the URLs of the agent and of files with; put the old one back, or replace the node")
	}
	return keys.Best(), err
}

// sharedKey never replaces a key, since every node's user data has a URL that is signed with it. A replica that
// lags shows none, so one is made only in a container without the marker.
func (s *Store) sharedKey(ctx context.Context, container string) (key string, err error) {
	marked, err := s.swift.HasObject(ctx, container, keyMarker)
	if err != nil {
		return "", err
	}
	if marked {
		return s.markedKey(ctx, container)
	}
	err = s.swift.WithLock(ctx, container, keyMarker, func(ctx context.Context) error {
		key, err = s.firstKey(ctx, container)
		return err
	})
	return key, err
}

// markedKey reads a key that is known to have been set.
func (s *Store) markedKey(ctx context.Context, container string) (string, error) {
	keys, err := s.swift.SeekContainerKeys(ctx, container, swift.Keys.HasBest)
	if err == nil && !keys.HasBest() {
		err = fmt.Errorf("the container %[1]s was given a temp URL key, but %[2]d reads of it have shown none. Its replicas may be under repair, so apply again later. "+
			"Only if someone has removed the key, `openstack object delete %[1]s %[3]s` has a new one made, with which earlier nodes cannot download their agent",
			container, swift.KeyReads, keyMarker)
	}
	return keys.Best(), err
}

// firstKey needs the lock. It writes only the second slot: the first is where a container from before the marker has its key.
func (s *Store) firstKey(ctx context.Context, container string) (string, error) {
	marked, err := s.swift.HasObject(ctx, container, keyMarker)
	if err != nil {
		return "", err
	}
	if marked { // another pipeline was first
		return s.markedKey(ctx, container)
	}
	keys, err := s.swift.SeekContainerKeys(ctx, container, swift.Keys.HasBest)
	if err != nil {
		return "", err
	}
	key := keys.Best()
	if key == "" {
		key = swift.NewKey()
		if err := s.swift.SetSecondKey(ctx, container, key); err != nil {
			return "", err
		}
	}
	return key, s.swift.PutObject(ctx, container, keyMarker, []byte("{}"), 0)
}
