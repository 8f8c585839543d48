package s3store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type renewals struct{ *Store }

func (s *Store) Renewals() (store.Renewals, bool) { return renewals{s}, true }

func (renewals) Public() string { return publicContainer }

func (r renewals) PublicURL(name string) string {
	return r.bucket.Signer().PublicURL(keyOf(publicContainer, name))
}

// KeyID changes with the machines' address too, as a signature does.
func (r renewals) KeyID(ctx context.Context) (string, error) {
	addresses, err := r.Addresses(ctx)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(r.bucket.Signer().KeySHA256()+addresses.Machines))), err
}

// Sample signs for this process's own address, which may be the only one that it reaches.
func (r renewals) Sample(ctx context.Context, container, object string, expires time.Time) (string, error) {
	signer, err := r.newSigner(ctx, r.bucket.OwnSigner(), container, bucket.NoGuard)
	if err != nil {
		return "", err
	}
	return signer.URL(http.MethodGet, object, expires), nil
}

// Accepts sends nothing to an address that this process was not given. A sample for one is taken to work.
func (r renewals) Accepts(ctx context.Context, sample string) (bool, error) {
	signed, isSigned := wire.ParseSignedAhead(sample)
	if !isSigned {
		return false, nil
	}
	if !strings.HasPrefix(sample, r.bucket.Addresses().Own+"/") {
		return true, nil
	}
	now, err := r.bucket.Now(ctx)
	if err != nil {
		return false, err
	}
	status, _, err := r.bucket.Fetch(ctx, http.MethodGet, signed.At(now), nil, nil)
	refused := status == http.StatusBadRequest || status == http.StatusUnauthorized || status == http.StatusForbidden
	return !refused, err
}

// MayWrite offers the bucket's owner object as it is, on the condition that there is none.
func (r renewals) MayWrite(ctx context.Context) (bool, error) {
	return r.writable.Get(ctx, "", func() (bool, error) {
		body, err := r.readOwner(ctx)
		if err != nil {
			return false, err
		}
		err = r.bucket.PutIfAbsent(ctx, ownerKey, body)
		switch {
		case errors.Is(err, store.ErrDenied):
			return false, nil
		case errors.Is(err, store.ErrExists), bucket.IsOtherRefusal(err):
			return true, nil
		}
		return err == nil, err
	})
}
