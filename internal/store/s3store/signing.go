package s3store

import (
	"context"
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
}

func newSigner(key bucket.Signer, container string, now time.Time) signer {
	return signer{key, container, now.UTC().Add(-clockSlack).Truncate(24 * time.Hour)}
}

func (s signer) URL(method, object string, expires time.Time) string {
	presign := func(date time.Time, lifetime time.Duration) string {
		return s.key.URL(method, keyOf(s.container, object), date, lifetime, nil)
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

func (s *Store) signerFor(ctx context.Context, container string) (store.Signer, store.Signing, error) {
	now, err := s.bucket.Now(ctx)
	if err != nil {
		return nil, store.Signing{}, err
	}
	key := s.bucket.Signer()
	return newSigner(key, container, now), store.Signing{KeySHA256: key.KeySHA256()}, nil
}

func (s *Store) Signer(ctx context.Context, container string, _ store.Signing) (store.Signer, error) {
	signer, _, err := s.signerFor(ctx, container)
	return signer, err
}

func (s *Store) SharedSigner(ctx context.Context, signing store.Signing) (store.Signer, error) {
	shared, err := s.OpenShared(ctx)
	if err != nil {
		return nil, err
	}
	return s.Signer(ctx, shared, signing)
}

// CheckURLs has nothing to find: a container has no key of its own, and Renewals looks after the bucket's.
func (*Store) CheckURLs(context.Context, string, store.Signing, string) (store.URLCheck, error) {
	return store.URLCheck{}, nil
}

func (*Store) Revokes() bool { return false }
