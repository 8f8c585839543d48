package s3store

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// clockSlack keeps a new URL from lying ahead of any of the store's servers.
const clockSlack = 15 * time.Minute

// signer signs ahead from the start of one day, so that its URLs are the same all that day.
type signer struct {
	key       bucket.Signer
	container string
	first     time.Time
	// guard is for PUT.
	guard bucket.Guard
}

// method is the Method of a store.Signing.
type method struct {
	Guard bucket.Guard `json:"guard"`
}

func (s *Store) newSigner(ctx context.Context, key bucket.Signer, container string, guard bucket.Guard) (store.Signer, error) {
	now, err := s.bucket.Now(ctx)
	if err != nil {
		return nil, err
	}
	return signer{key, container, now.UTC().Add(-clockSlack).Truncate(24 * time.Hour), guard}, nil
}

func (s signer) URL(method, object string, expires time.Time) string {
	guard := bucket.NoGuard
	if method == http.MethodPut {
		guard = s.guard
	}
	presign := func(date time.Time, lifetime time.Duration) string {
		return s.key.URL(method, keyOf(s.container, object), date, lifetime, guard)
	}
	if !expires.Before(store.Forever) { // a ticket takes over from it
		return presign(s.first, wire.MaxTerm)
	}
	first, end := s.first, expires.UTC().Truncate(time.Second)
	if !first.Before(end) {
		first = end.Add(-time.Second)
	}
	return wire.SignAhead(first, end, presign)
}

// findGuard asks the server once in a process, since an upgrade may change what it takes. known worked earlier, or is empty.
func (s *Store) findGuard(ctx context.Context, known bucket.Guard) (bucket.Guard, error) {
	if known == bucket.NoGuard {
		return known, nil
	}
	return s.guard.Get(ctx, "", func() (bucket.Guard, error) {
		owner, err := s.checkOwner(ctx)
		if err != nil {
			return "", err
		}
		if known != "" {
			works, err := s.bucket.TakesGuard(ctx, known, ownerKey, owner)
			if works || err != nil {
				return known, err
			}
		}
		return s.bucket.FindGuard(ctx, privateProbes[0])
	})
}

// signerFor is for a new container.
func (s *Store) signerFor(ctx context.Context, container string) (store.Signer, store.Signing, error) {
	guard, err := s.findGuard(ctx, "")
	if err != nil {
		return nil, store.Signing{}, err
	}
	key := s.bucket.Signer()
	signer, err := s.newSigner(ctx, key, container, guard)
	return signer, store.Signing{KeySHA256: key.KeySHA256(), Method: wire.Encode(method{guard})}, err
}

func (s *Store) Signer(ctx context.Context, container string, signing store.Signing) (store.Signer, error) {
	var known method
	_ = json.Unmarshal(signing.Method, &known) // without it, the guard is found anew
	guard, err := s.findGuard(ctx, known.Guard)
	if err != nil {
		return nil, err
	}
	return s.newSigner(ctx, s.bucket.Signer().At(signing.Sample), container, guard)
}

// SharedSigner needs no guard, as machines only read that container.
func (s *Store) SharedSigner(ctx context.Context, signing store.Signing) (store.Signer, error) {
	shared, err := s.OpenShared(ctx)
	if err != nil {
		return nil, err
	}
	return s.newSigner(ctx, s.bucket.Signer().At(signing.Sample), shared, bucket.NoGuard)
}

// CheckURLs has nothing to find: a container has no key of its own, and Renewals looks after the bucket's.
func (*Store) CheckURLs(context.Context, string, store.Signing, string) (store.URLCheck, error) {
	return store.URLCheck{}, nil
}

func (*Store) Revokes() bool { return false }
