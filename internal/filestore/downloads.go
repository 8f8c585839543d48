package filestore

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// expiryStep is what the expiry of URLs is rounded up to, so that a group's runs share one list.
const expiryStep = 24 * time.Hour

// DownloadsURL returns a signed URL to the wire.Downloads of a held set. The signer is for the shared container.
// Whoever may read that can read the list, and finds only URLs that read objects beside it.
func (s *Store) DownloadsURL(ctx context.Context, manifest string, signer store.Signer, expires time.Time) (string, error) {
	c, err := s.find(ctx)
	if err != nil {
		return "", err
	}
	until := expires.Truncate(expiryStep).Add(expiryStep)
	sign := func(digest string) string { return signer.URL(http.MethodGet, ContentObject(digest), until) }
	// Another key, address or expiry gives other URLs, and so another name.
	name := downloadsPrefix + manifest + separator + tag(sign(manifest))
	url := signer.URL(http.MethodGet, name, expires)
	if stored, err := store.Has(ctx, s.objects, c.name, name); stored || err != nil {
		return url, err
	}
	unlock, err := s.busy.Lock(ctx, name)
	if err != nil {
		return "", err
	}
	defer unlock()
	if stored, err := store.Has(ctx, s.objects, c.name, name); stored || err != nil {
		return url, err
	}
	read, err := s.Manifest(ctx, manifest)
	if err != nil {
		return "", err
	}
	downloads := wire.Downloads{manifest: sign(manifest)}
	for digest := range contents(read) {
		downloads[digest] = sign(digest)
	}
	body, err := wire.Marshal(downloads)
	if err == nil {
		err = c.mark(ctx, name, body, time.Until(until))
	}
	if err != nil {
		return "", fmt.Errorf("storing the list of downloads: %w", err)
	}
	return url, nil
}
