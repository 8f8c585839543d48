package swift

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"errors"
	"fmt"
	"hash"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Digest is a hash function for signatures.
type Digest string

// RadosGW 16 knows only SHA-1, which a Swift may refuse.
const (
	SHA512 Digest = "sha512"
	SHA256 Digest = "sha256"
	SHA1   Digest = "sha1"
)

var hashes = map[Digest]func() hash.Hash{SHA512: sha512.New, SHA256: sha256.New, SHA1: sha1.New}

// reachTime is how long the machines' address for the store has to answer us.
const reachTime = 5 * time.Second

// Forever is the expiry of URLs that can never be renewed.
var Forever = time.Date(2100, time.January, 1, 0, 0, 0, 0, time.UTC)

// Scheme is a way to sign URLs.
type Scheme struct {
	// AccountKey is for a store that ignores a container's own key, as RadosGW does.
	AccountKey bool   `json:"account_key,omitempty"`
	Digest     Digest `json:"digest"`
}

// Signer makes temp URLs for one container. Each allows one method on one object.
type Signer struct {
	Scheme
	Key                      string
	containerURL, signedPath string
}

// Signer returns a Signer for a container, and makes no request to the store.
func (c *Client) Signer(ctx context.Context, container string, scheme Scheme, key string) (Signer, error) {
	if hashes[scheme.Digest] == nil {
		return Signer{}, fmt.Errorf("this provider cannot sign URLs with %q; upgrade it", scheme.Digest)
	}
	endpoint, err := c.machineEndpoint(ctx)
	if err != nil {
		return Signer{}, err
	}
	return SignerAt(endpoint, container, scheme, key)
}

// SignerAt is Signer for an account's URL, and a scheme that is known.
func SignerAt(endpoint, container string, scheme Scheme, key string) (Signer, error) {
	parsed, err := url.Parse(endpoint)
	if err != nil {
		return Signer{}, fmt.Errorf("reading Swift's address: %w", err)
	}
	// The path is signed from its version on; a prefix before that belongs to a proxy or to RadosGW.
	version := strings.LastIndex(parsed.Path+"/", "/v1/")
	if version < 0 {
		return Signer{}, fmt.Errorf("the Swift address %s has no /v1 in its path, so URLs cannot be signed for it", endpoint)
	}
	return Signer{scheme, key, endpoint + "/" + url.PathEscape(container), parsed.Path[version:] + "/" + container}, nil
}

func (c *Client) machineEndpoint(ctx context.Context) (string, error) {
	if c.nodeEndpoint != "" {
		return strings.TrimRight(c.nodeEndpoint, "/"), nil
	}
	return c.api.PublicEndpoint(ctx)
}

// Endpoints returns the account's URL for machines, the one that this client uses, and the catalog's public one.
func (c *Client) Endpoints(ctx context.Context) (machines, own, public string, err error) {
	machines, machinesErr := c.machineEndpoint(ctx)
	own, ownErr := c.api.Endpoint(ctx)
	public, publicErr := c.api.PublicEndpoint(ctx)
	return machines, own, public, cmp.Or(machinesErr, ownErr, publicErr)
}

// URL returns a signed URL. It is a secret.
func (s Signer) URL(method, object string, expires time.Time) string {
	mac := hmac.New(hashes[s.Digest], []byte(s.Key))
	mac.Write(fmt.Appendf(nil, "%s\n%d\n%s/%s", method, expires.Unix(), s.signedPath, object))
	return fmt.Sprintf("%s/%s?temp_url_sig=%x&temp_url_expires=%d", s.containerURL, url.PathEscape(object), mac.Sum(nil), expires.Unix())
}

// Accepts reports whether the store takes a signed URL, of any method, whether or not its object exists.
func (c *Client) Accepts(ctx context.Context, signed string) (bool, error) {
	err := openstack.IgnoreNotFound(c.sendSigned(ctx, http.MethodHead, signed, nil))
	if isRefusal(err) {
		return false, nil
	}
	return err == nil, err
}

// isRefusal covers both stores: for a signature that it does not take, Swift answers 401 and RadosGW 403.
func isRefusal(err error) bool {
	return openstack.HasStatus(err, http.StatusUnauthorized, http.StatusForbidden)
}

// sendSigned uses a URL as a machine would. If the machines' address does not lead to the store from here, as from
// a runner on another network, the same signature is tried at our own.
func (c *Client) sendSigned(ctx context.Context, method, signed string, body []byte) error {
	target, err := url.Parse(signed)
	if err != nil {
		return errors.New("the signed URL is not valid")
	}
	own, err := c.api.Endpoint(ctx)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(signed, own+"/") && !c.outOfReach.Load() {
		err := c.api.SendSigned(ctx, method, target, body, reachTime)
		if err == nil || openstack.IsStoreRefusal(err) {
			return err
		}
		logging.Warn(ctx, "The machines' address for the object store could not be checked from here", map[string]any{"host": target.Host, "error": err.Error()})
		_, silent := errors.AsType[*openstack.ConnectionError](err)
		c.outOfReach.Store(silent)
	}
	base, err := url.Parse(own)
	if err != nil {
		return fmt.Errorf("reading Swift's address: %w", err)
	}
	base.RawQuery = target.RawQuery
	return c.api.DoSigned(ctx, method, base.JoinPath(path.Base(path.Dir(target.Path)), path.Base(target.Path)), body)
}
