package swift

import (
	"context"
	"errors"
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

// errNotDeleted is an object that is still there after Swift has answered its DELETE with 404.
var errNotDeleted = errors.New("the object store answers 404, but still has the object. It may be unable to reach the container's servers, so apply again later")

// put writes an object. Swift also answers 404 when it cannot reach the container's servers, or remembers the container
// as missing. So the write is repeated, unless the container is really gone.
func (c *Client) put(ctx context.Context, request openstack.Request) error {
	request.Method = http.MethodPut
	container := request.Path[0]
	write := func() error { return c.writeUntilKept(ctx, request, http.StatusAccepted) }
	err := write()
	if !c.mayBeStale(err) {
		return err
	}
	if _, err := c.metadata(ctx, container); err != nil {
		return err
	}
	return c.repeat(ctx, container, missingPauses, openstack.IsNotFound, write)
}

// deleteObject returns a 404 only if the object is gone. Swift gives one for the same faults as in put, and keeps the object.
func (c *Client) deleteObject(ctx context.Context, container, name string) error {
	isStillThere := func(err error) bool { return errors.Is(err, errNotDeleted) }
	return c.repeat(ctx, container, missingPauses, isStillThere, func() error {
		err := c.writeUntilKept(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{container, name}}, http.StatusConflict)
		if !c.mayBeStale(err) {
			return err
		}
		if _, err := c.HeadObject(ctx, container, name); err != nil {
			return err
		}
		return fmt.Errorf("deleting %s/%s: %w", container, name, errNotDeleted)
	})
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
