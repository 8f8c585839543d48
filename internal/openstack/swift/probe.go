package swift

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// A refusal is not final at once: Swift also refuses while it cannot read a key or takes the container for missing,
// and a new key takes a moment to reach every gateway. These are the pauses before each round of tries.
var (
	swiftContainerKeyPauses   = []time.Duration{0, 300 * time.Millisecond, time.Second, 2 * time.Second, 4 * time.Second}
	radosGWContainerKeyPauses = []time.Duration{0, 300 * time.Millisecond}
	accountKeyPauses          = []time.Duration{0, 500 * time.Millisecond, 2 * time.Second}
)

var strongestFirst = []Digest{SHA512, SHA256, SHA1}

// RefusedError is a store that takes no signed URL.
type RefusedError struct {
	endpoint string
	status   int
}

func (e *RefusedError) Error() string {
	return e.explain() + "\n\nOr use an S3 bucket in its place: see s3 in the provider block."
}

func (e *RefusedError) explain() string {
	text := fmt.Sprintf("the object store at %s answers %d to every signed URL, with a container key or an account key and with SHA-512, SHA-256 or SHA-1, "+
		"so no machine could get a run or answer one.\n\n", e.endpoint, e.status)
	switch {
	case strings.HasSuffix(e.endpoint, "/v1"):
		return text + "The address names no account. With implicit tenants (rgw_keystone_implicit_tenants), RadosGW then cannot tell whose key to check. " +
			"Ask the operator to set rgw_swift_account_in_url = true, and to end the catalog's endpoint in /AUTH_%(project_id)s."
	case e.status == http.StatusUnauthorized:
		text += "Swift does that when it has no temp URL middleware. Ask the operator to put tempurl before authtoken in the pipeline of proxy-server.conf, " +
			"with GET and PUT among its methods, and to set delay_auth_decision = true for authtoken."
	default:
		text += "RadosGW does that when something in front of it changes the path or drops the query. Ask the operator to check the load balancer and rgw_swift_url_prefix."
	}
	return text + " If you have set node_object_store_url or endpoint_overrides, first check that it names this project's account."
}

// Probe is a container to try signed URLs on.
type Probe struct {
	Container, Key string
	// Shared returns a container that all of the project's providers know, to hold a lock.
	Shared func(context.Context) (string, error)
}

type searchResult struct {
	signer  Signer
	refusal *RefusedError
}

// ProveSigner returns a Signer whose URLs have been seen to work on the container: with its own key if the store
// takes that and else with the account's, and with the strongest digest. The first answer guides the later ones.
func (c *Client) ProveSigner(ctx context.Context, probe Probe) (Signer, error) {
	searched := false
	first, err := c.searches.Get(ctx, "", func() (searchResult, error) {
		searched = true
		signer, err := c.search(ctx, probe)
		if refusal, refused := errors.AsType[*RefusedError](err); refused {
			return searchResult{refusal: refusal}, nil
		}
		return searchResult{signer: signer}, err
	})
	if first.refusal != nil {
		return Signer{}, first.refusal
	}
	if searched || err != nil {
		return first.signer, err
	}
	key := probe.Key
	if first.signer.AccountKey {
		key = first.signer.Key
	}
	signer, err := c.try(ctx, probe.Container, first.signer.Scheme, key)
	if isRefusal(err) { // the key may have been rotated since
		return c.search(ctx, probe)
	}
	return signer, err
}

func (c *Client) search(ctx context.Context, probe Probe) (Signer, error) {
	pauses := swiftContainerKeyPauses
	if c.IsKnownRadosGW() {
		pauses = radosGWContainerKeyPauses
	}
	signer, err := c.tryDigests(ctx, probe.Container, false, probe.Key, pauses)
	if !isRefusedError(err) {
		return signer, err
	}
	keys, err := c.SeekAccountKeys(ctx, Keys.HasBest)
	if err != nil {
		return Signer{}, err
	}
	if !keys.HasBest() {
		return c.tryNewAccountKey(ctx, probe)
	}
	return c.tryDigests(ctx, probe.Container, true, keys.Best(), accountKeyPauses)
}

func (c *Client) tryNewAccountKey(ctx context.Context, probe Probe) (signer Signer, err error) {
	shared, err := probe.Shared(ctx)
	if err != nil {
		return Signer{}, err
	}
	err = c.WithLock(ctx, shared, "account-key", func(ctx context.Context) error {
		signer, err = c.setAndTryAccountKey(ctx, probe.Container)
		return err
	})
	return signer, err
}

// setAndTryAccountKey needs the lock. It fills the second slot, since Heat and other tools fill the first whenever
// they find it empty.
func (c *Client) setAndTryAccountKey(ctx context.Context, container string) (Signer, error) {
	keys, err := c.SeekAccountKeys(ctx, Keys.HasBest)
	if err != nil {
		return Signer{}, err
	}
	if keys.HasBest() { // another pipeline was first
		return c.tryDigests(ctx, container, true, keys.Best(), accountKeyPauses)
	}
	key := NewKey()
	if err := c.setSecondAccountKey(ctx, key); err != nil {
		return Signer{}, fmt.Errorf("the object store ignores a container's temp URL key, and the account's could not be set: %w", err)
	}
	signer, err := c.tryDigests(ctx, container, true, key, accountKeyPauses)
	if isRefusedError(err) { // so nothing can depend on the key
		err = errors.Join(err, c.setSecondAccountKey(ctx, ""))
	}
	return signer, err
}

func isRefusedError(err error) bool {
	_, refused := errors.AsType[*RefusedError](err)
	return refused
}

func (c *Client) tryDigests(ctx context.Context, container string, accountKey bool, key string, pauses []time.Duration) (signer Signer, err error) {
	err = c.repeat(ctx, container, pauses, isRefusedError, func() error {
		signer, err = c.tryEachDigest(ctx, container, accountKey, key, strongestFirst)
		return err
	})
	if err != nil {
		return signer, err
	}
	// The store may have refused a stronger digest only because it did not know the key yet. A node keeps its digest
	// for life, and an operator may withdraw SHA-1.
	stronger := strongestFirst[:slices.Index(strongestFirst, signer.Digest)]
	better, err := c.tryEachDigest(ctx, container, accountKey, key, stronger)
	if isRefusedError(err) {
		return signer, nil
	}
	return better, err
}

// tryEachDigest returns a *RefusedError if none of the digests works.
func (c *Client) tryEachDigest(ctx context.Context, container string, accountKey bool, key string, digests []Digest) (Signer, error) {
	refusal := &RefusedError{}
	for _, digest := range digests {
		signer, err := c.try(ctx, container, Scheme{accountKey, digest}, key)
		if !isRefusal(err) {
			return signer, err
		}
		api, _ := errors.AsType[*openstack.APIError](err)
		refusal.endpoint, refusal.status = strings.TrimSuffix(signer.containerURL, "/"+container), api.Status
	}
	return Signer{}, refusal
}

// try writes an object and reads it back as a machine would.
func (c *Client) try(ctx context.Context, container string, scheme Scheme, key string) (Signer, error) {
	signer, err := c.Signer(ctx, container, scheme, key)
	if err != nil {
		return signer, err
	}
	object := "probe-" + rand.Text()
	// A write to a new container can also get 404 while a replica is blank.
	err = c.repeat(ctx, container, missingPauses, openstack.IsNotFound, func() error {
		return c.sendSigned(ctx, http.MethodPut, signer.URL(http.MethodPut, object, Forever), []byte("{}"))
	})
	if err == nil {
		readErr := c.sendSigned(ctx, http.MethodGet, signer.URL(http.MethodGet, object, Forever), nil)
		err = errors.Join(readErr, c.DeleteObject(ctx, container, object))
	}
	if err != nil {
		return signer, fmt.Errorf("trying a signed URL: %w", err)
	}
	return signer, nil
}
