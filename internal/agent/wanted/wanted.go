//go:build linux

// Package wanted asks the store whether somebody still wants a run: it may be cancelled, and a one-off may be withdrawn or out of time.
package wanted

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// clockSlack is how much too late a deadline can come out, as it is worked out from three times in whole seconds.
const clockSlack = 3 * time.Second

// ErrWithdrawn is a one-off that must not start, go on or report.
var ErrWithdrawn = errors.New("nobody waits for the run any more")

// Verdict says whether a run may start.
type Verdict struct {
	// Cancelled is also set for a one-off that is withdrawn or out of time.
	Cancelled bool
	// Deadline is when a one-off must have ended, by this machine's clock.
	Deadline time.Time
}

// BeforeStart asks about a run that is to start. An error is no clear answer.
func BeforeStart(ctx context.Context, client *web.Client, run wire.Config) (Verdict, error) {
	// A stale "not found" from one replica would start a cancelled run.
	cancelled, err := isCancelled(ctx, client, run, map[string]string{"X-Newest": "true"})
	if err == nil && !cancelled {
		err = checkMailbox(ctx, client, run)
	}
	if err != nil || cancelled || !run.Delivery.OneOff {
		return Verdict{Cancelled: cancelled}, err
	}
	// This is asked second, as a withdrawn run loses its cancellation last.
	deadline, err := OneOffDeadline(ctx, client, run)
	if errors.Is(err, ErrWithdrawn) {
		return Verdict{Cancelled: true}, nil
	}
	return Verdict{Deadline: deadline}, err
}

func isCancelled(ctx context.Context, client *web.Client, run wire.Config, header map[string]string) (bool, error) {
	address := run.InputText(wire.InputCancelURL)
	if address == "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, web.StoreTimeout)
	defer cancel()
	_, err := client.Do(ctx, web.Request{Method: http.MethodGet, URL: address, Header: header, Fresh: true})
	// Only 404 says that the run is wanted. A 401 or 403 may be a container that was removed to withdraw it.
	if web.Code(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

// checkMailbox fails for a run whose mailbox was removed, and its cancellation with it.
func checkMailbox(ctx context.Context, client *web.Client, run wire.Config) error {
	address := run.InputText(wire.InputMailboxURL)
	if address == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, web.StoreTimeout)
	defer cancel()
	_, err := client.Do(ctx, web.Request{Method: http.MethodGet, URL: address, Fresh: true})
	return err
}

// CheckOneOff returns ErrWithdrawn unless the object at a one-off's WantedURL exists.
func CheckOneOff(ctx context.Context, client *web.Client, address string) error {
	_, err := askOneOff(ctx, client, address)
	return err
}

func askOneOff(ctx context.Context, client *web.Client, address string) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, web.StoreTimeout)
	defer cancel()
	header := map[string]string{"X-Newest": "true", "Range": "bytes=0-0"}
	reply, err := client.Do(ctx, web.Request{Method: http.MethodGet, URL: address, Header: header, Fresh: true})
	if web.Code(err) == http.StatusNotFound || web.Permanent(err) {
		return nil, ErrWithdrawn
	}
	return reply.Header, err
}

// OneOffDeadline returns when a one-off must have ended, by this machine's clock. It returns ErrWithdrawn for one
// that must not start.
func OneOffDeadline(ctx context.Context, client *web.Client, run wire.Config) (time.Time, error) {
	asked := time.Now()
	header, err := askOneOff(ctx, client, run.Delivery.WantedURL)
	if err != nil {
		return time.Time{}, err
	}
	deadline := asked.Add(timeLeft(run, header, asked))
	if time.Until(deadline) < clockSlack {
		return time.Time{}, ErrWithdrawn
	}
	return deadline, nil
}

// timeLeft goes by the store's clock alone if it can, since both the machine's and the provider's may be wrong.
func timeLeft(run wire.Config, header http.Header, now time.Time) time.Duration {
	storeNow, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return run.Delivery.StartBy.Sub(now)
	}
	sent, err := http.ParseTime(header.Get("Last-Modified"))
	timeout, hasTimeout := timeoutOf(run)
	if err != nil || !hasTimeout {
		return run.Delivery.StartBy.Sub(storeNow)
	}
	return sent.Add(timeout).Sub(storeNow)
}

func timeoutOf(run wire.Config) (timeout time.Duration, given bool) {
	seconds, err := strconv.ParseUint(run.InputText(wire.InputTimeout), 10, 32)
	if err != nil || seconds == 0 {
		return 0, false
	}
	return time.Duration(seconds) * time.Second, true
}
