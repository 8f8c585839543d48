package swift

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strings"
	"time"
)

// Signer makes temp URLs for one container. Each allows one method on one object.
type Signer struct {
	containerURL, signedPath, key string
}

// Signer returns a Signer for a container that has the given temp URL key.
func (c *Client) Signer(ctx context.Context, container, key string) (Signer, error) {
	endpoint := strings.TrimRight(c.nodeEndpoint, "/")
	if endpoint == "" {
		var err error
		if endpoint, err = c.api.PublicEndpoint(ctx); err != nil {
			return Signer{}, err
		}
	}
	parsed, err := url.Parse(endpoint)
	if err != nil {
		return Signer{}, fmt.Errorf("reading Swift's address: %w", err)
	}
	// Swift signs the path from its version on; a prefix before that belongs to a proxy.
	version := strings.LastIndex(parsed.Path+"/", "/v1/")
	if version < 0 {
		return Signer{}, fmt.Errorf("the Swift address %s has no /v1 in its path, so URLs cannot be signed for it", endpoint)
	}
	return Signer{endpoint + "/" + url.PathEscape(container), parsed.Path[version:] + "/" + container, key}, nil
}

// URL returns a signed URL. It is a secret.
func (s Signer) URL(method, object string, expires time.Time) string {
	mac := hmac.New(sha256.New, []byte(s.key))
	mac.Write(fmt.Appendf(nil, "%s\n%d\n%s/%s", method, expires.Unix(), s.signedPath, object))
	return fmt.Sprintf("%s/%s?temp_url_sig=%x&temp_url_expires=%d", s.containerURL, url.PathEscape(object), mac.Sum(nil), expires.Unix())
}
