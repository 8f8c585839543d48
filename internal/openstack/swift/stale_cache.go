package swift

import (
	"context"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Swift's proxies remember accounts and containers in memcached. A new one can be remembered as missing, or without its
// key, when a read overlaps its creation or a write to memcached is lost. That lasts for six seconds for a missing
// container, and for a minute otherwise. A look replaces the memory, but can fail to for the same reasons.

// missingPauses go before each try of a request that has got 404. Together they outlast the six seconds.
var missingPauses = []time.Duration{0, 250 * time.Millisecond, time.Second, 2 * time.Second, 4 * time.Second, 4 * time.Second, 4 * time.Second}

// mayBeStale reports whether an error is a 404 that may come from a proxy's memory.
func (c *Client) mayBeStale(err error) bool {
	return openstack.IsNotFound(err) && !c.IsKnownRadosGW()
}

// lookAtAccount has the proxy read the account anew. It fails only if the store does: just its owners may read an account.
func (c *Client) lookAtAccount(ctx context.Context) error {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodHead})
	if openstack.IsTransient(err) {
		return err
	}
	return nil
}

// look has the proxy read the account and then the container anew. The next request shows whether that has helped.
func (c *Client) look(ctx context.Context, container string) {
	_ = c.lookAtAccount(ctx)
	_, _ = c.api.Do(ctx, openstack.Request{Method: http.MethodHead, Path: []string{container}})
}

// repeat calls attempt after each pause, until it succeeds or its error is not one that mayPass. Each repeat follows a look.
func (c *Client) repeat(ctx context.Context, container string, pauses []time.Duration, mayPass func(error) bool, attempt func() error) error {
	var err error
	for round, pause := range pauses {
		if err := openstack.Sleep(ctx, pause); err != nil {
			return err
		}
		if round > 0 {
			c.look(ctx, container)
		}
		err = attempt()
		if !mayPass(err) {
			break
		}
	}
	return err
}

// doubtMissing is for a request to a container. Swift also answers 404 when it cannot reach the account's servers, so
// that is checked. For a container that this client has made, the request is repeated for longer.
func (c *Client) doubtMissing(ctx context.Context, container string, attempt func() error) error {
	err := attempt()
	if !c.mayBeStale(err) {
		return err
	}
	if err := c.lookAtAccount(ctx); err != nil {
		return err
	}
	if _, made := c.made.Load(container); !made {
		return attempt()
	}
	err = c.repeat(ctx, container, missingPauses, openstack.IsNotFound, attempt)
	if openstack.IsNotFound(err) { // someone has deleted it, so no later request should wait
		c.made.Delete(container)
	}
	return err
}
