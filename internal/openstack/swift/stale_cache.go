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

// look has the proxy read the account and then the container anew, and returns the answer for the container.
func (c *Client) look(ctx context.Context, container string) error {
	_, _ = c.api.Do(ctx, openstack.Request{Method: http.MethodHead}) // only its owners may read an account
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodHead, Path: []string{container}})
	return err
}

// repeat calls attempt after each pause, until it succeeds or its error is not one that mayPass. Each repeat follows a look.
func (c *Client) repeat(ctx context.Context, container string, pauses []time.Duration, mayPass func(error) bool, attempt func() error) error {
	var err error
	for round, pause := range pauses {
		if err := openstack.Sleep(ctx, pause); err != nil {
			return err
		}
		if round > 0 {
			_ = c.look(ctx, container) // the attempt says whether that helped
		}
		err = attempt()
		if !mayPass(err) {
			break
		}
	}
	return err
}

// repeatIfMade is for a request to a container, whose 404 is final at once unless this client has made that container.
func (c *Client) repeatIfMade(ctx context.Context, container string, attempt func() error) error {
	if _, made := c.made.Load(container); !made {
		return attempt()
	}
	err := c.repeat(ctx, container, missingPauses, c.mayBeStale, attempt)
	if openstack.IsNotFound(err) { // someone has deleted it, so no later request should wait
		c.made.Delete(container)
	}
	return err
}
