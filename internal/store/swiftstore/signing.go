package swiftstore

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

func keyDigest(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// schemeOf knows the one way in which nodes of format 1 were signed.
func schemeOf(signing store.Signing) (swift.Scheme, error) {
	scheme := swift.Scheme{Digest: swift.SHA256}
	if isUnproven(signing) {
		return scheme, nil
	}
	if err := json.Unmarshal(signing.Method, &scheme); err != nil {
		return scheme, fmt.Errorf("the node's URLs were signed in a way that this provider does not know: %s", signing.Method)
	}
	return scheme, nil
}

// isUnproven is true of a node of format 1, whose URLs were handed out untried.
func isUnproven(signing store.Signing) bool { return len(signing.Method) == 0 }

// keyIn looks in both slots, since a rotation may move a key.
func keyIn(keys swift.Keys, signing store.Signing) (key string, found bool) {
	for _, key := range keys {
		if keyDigest(key) == signing.KeySHA256 {
			return key, true
		}
	}
	return "", false
}

func hasKeyOf(signing store.Signing) func(swift.Keys) bool {
	return func(keys swift.Keys) bool {
		_, found := keyIn(keys, signing)
		return found
	}
}

func keyLost(container string, scheme swift.Scheme) *store.KeyError {
	if scheme.AccountKey {
		return &store.KeyError{
			Cause:  "the account's temp URL key that its URLs were signed with was rotated or removed",
			Remedy: "Put the old key back in a free slot, as with `openstack object store account set --property Temp-URL-Key-2=KEY`",
		}
	}
	return &store.KeyError{Cause: "the temp URL key of container " + container + " was changed or removed", Remedy: "Put the old key back"}
}

func keyIgnored() *store.KeyError {
	return &store.KeyError{Cause: "the object store refuses its URLs, which an earlier provider signed with a container key. RadosGW takes only account keys"}
}

// seekKeys returns the keys among which the signing's should be. Swift hides them from users who may only read.
func (s *Store) seekKeys(ctx context.Context, container string, scheme swift.Scheme, signing store.Signing) (swift.Keys, error) {
	wanted := hasKeyOf(signing)
	if !scheme.AccountKey {
		keys, err := s.swift.SeekContainerKeys(ctx, container, wanted)
		return keys, openstack.IgnoreNotFound(err)
	}
	known, _ := s.accountKeys.Peek("")
	if !wanted(known) {
		s.accountKeys.Forget("")
	}
	return s.accountKeys.Get(ctx, "", func() (swift.Keys, error) { return s.swift.SeekAccountKeys(ctx, wanted) })
}

func (s *Store) Signer(ctx context.Context, container string, signing store.Signing) (store.Signer, error) {
	scheme, err := schemeOf(signing)
	if err != nil {
		return nil, err
	}
	keys, err := s.seekKeys(ctx, container, scheme, signing)
	if err != nil {
		return nil, translate(err)
	}
	key, found := keyIn(keys, signing)
	if !found && keys == (swift.Keys{}) {
		return nil, store.ErrKeyHidden
	}
	if !found {
		return nil, keyLost(container, scheme)
	}
	signer, err := s.swift.Signer(ctx, container, scheme, key)
	if err != nil {
		return nil, err
	}
	if isUnproven(signing) && s.swift.IsKnownRadosGW() {
		return nil, keyIgnored()
	}
	endpoint, _, hasSample := strings.Cut(signing.Sample, "/"+container+"/")
	if hasSample {
		return swift.SignerAt(endpoint, container, scheme, key)
	}
	return signer, nil
}

func (s *Store) CheckURLs(ctx context.Context, container string, signing store.Signing, sample string) (store.URLCheck, error) {
	scheme, err := schemeOf(signing)
	if err != nil {
		return store.URLCheck{}, err
	}
	keys, err := s.swift.ContainerKeys(ctx, container)
	if openstack.IgnoreNotFound(err) != nil {
		return store.URLCheck{}, translate(err)
	}
	check := store.URLCheck{MayBeRevoked: keys == swift.Keys{}}
	if scheme.AccountKey {
		keys, err = s.seekKeys(ctx, container, scheme, signing)
		if err != nil {
			return check, translate(err)
		}
	}
	check.Fault, err = s.findFault(ctx, container, scheme, signing, keys, sample)
	return check, translate(err)
}

// findFault starts from the keys that one replica has shown.
func (s *Store) findFault(ctx context.Context, container string, scheme swift.Scheme, signing store.Signing, keys swift.Keys, sample string) (*store.KeyError, error) {
	hasKey := hasKeyOf(signing)
	if keys == (swift.Keys{}) { // they may only be hidden from this user
		accepted, err := s.swift.Accepts(ctx, sample)
		if accepted || err != nil {
			return nil, err
		}
	}
	if !hasKey(keys) {
		var err error
		keys, err = s.seekKeys(ctx, container, scheme, signing)
		if err != nil {
			return nil, err
		}
	}
	if !hasKey(keys) {
		return keyLost(container, scheme), nil
	}
	if !isUnproven(signing) {
		return nil, nil
	}
	accepted, err := s.swift.Accepts(ctx, sample)
	if accepted || err != nil {
		return nil, err
	}
	return keyIgnored(), nil
}

func (s *Store) Addresses(ctx context.Context) (store.Addresses, error) {
	machines, own, public, err := s.swift.Endpoints(ctx)
	return store.Addresses{Machines: machines, Own: own, Public: public}, err
}

func (*Store) Name() string                     { return "" }
func (*Store) Revokes() bool                    { return true }
func (*Store) Renewals() (store.Renewals, bool) { return nil, false }
