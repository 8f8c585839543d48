package swift

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const (
	// longestSkew is how far the clock of one of Swift's proxies may be behind another's.
	longestSkew      = time.Minute
	firstSkewPause   = 100 * time.Millisecond
	longestSkewPause = 2 * time.Second
)

// put writes an object. Swift also answers 404 when it cannot reach the container's servers, so that is checked.
func (c *Client) put(ctx context.Context, request openstack.Request) error {
	request.Method = http.MethodPut
	err := c.writeUntilKept(ctx, request, http.StatusAccepted)
	if !openstack.IsNotFound(err) || c.IsKnownRadosGW() {
		return err
	}
	if _, err := c.metadata(ctx, request.Path[0]); err != nil {
		return err
	}
	return c.writeUntilKept(ctx, request, http.StatusAccepted)
}

func (c *Client) deleteObject(ctx context.Context, container, name string) error {
	return c.writeUntilKept(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{container, name}}, http.StatusConflict)
}

// writeUntilKept repeats a write for as long as the answer is the status dropped. Swift dates a write by the clock of
// the proxy that takes it, and drops it if the object has a later date.
func (c *Client) writeUntilKept(ctx context.Context, request openstack.Request, dropped int) error {
	request.AlsoOK = []int{dropped}
	pause := firstSkewPause
	for waited := time.Duration(0); waited < longestSkew; waited += pause {
		response, err := c.api.Do(ctx, request)
		if err != nil || response.Status != dropped {
			return err
		}
		pause = min(2*pause, longestSkewPause)
		if err := openstack.Sleep(ctx, pause); err != nil {
			return err
		}
	}
	return fmt.Errorf("for %s the object store has dropped each %s of %s as older than what it has (status %d). Ask the operator to set the clocks of Swift's proxies alike",
		longestSkew, request.Method, strings.Join(request.Path, "/"), dropped)
}
