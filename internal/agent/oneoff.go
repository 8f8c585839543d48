//go:build linux

package agent

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// clockSlack is how much too late a deadline can come out, as it is worked out from three times in whole seconds.
	clockSlack = 3 * time.Second
	// wantedInterval can be long, since a provider that can still do so cancels a run before it withdraws it.
	wantedInterval = 15 * time.Second
)

var errWithdrawn = errors.New("nobody waits for the run any more")

// askWanted returns errWithdrawn unless the object at a one-off's WantedURL exists.
func (a *agent) askWanted(ctx context.Context, address string) (http.Header, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	header := map[string]string{"X-Newest": "true", "Range": "bytes=0-0"}
	reply, err := a.client.Do(ctx, web.Request{Method: http.MethodGet, URL: address, Header: header, Fresh: true})
	if web.Code(err) == http.StatusNotFound || web.Permanent(err) {
		return nil, errWithdrawn
	}
	return reply.Header, err
}

// oneOffDeadline returns when a one-off must have ended, by this machine's clock. It returns errWithdrawn for one
// that must not start.
func (a *agent) oneOffDeadline(ctx context.Context, run wire.Config) (time.Time, error) {
	asked := time.Now()
	header, err := a.askWanted(ctx, run.Delivery.WantedURL)
	if err != nil {
		return time.Time{}, err
	}
	deadline := asked.Add(timeLeft(run, header, asked))
	if time.Until(deadline) < clockSlack {
		return time.Time{}, errWithdrawn
	}
	return deadline, nil
}

// whileWanted returns a context that, for a one-off, also ends at its deadline or when it is withdrawn.
func (a *agent) whileWanted(ctx context.Context, task task) (context.Context, func()) {
	if !task.Delivery.OneOff {
		return ctx, func() {}
	}
	ctx, stopTimer := context.WithDeadlineCause(ctx, task.deadline, timeoutError{timeoutOf(task.Config)})
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		// The first look comes soon, for a run that was withdrawn just as it started.
		for pause := time.Second; sleep(ctx, jitter(pause)); pause = wantedInterval {
			if _, err := a.askWanted(ctx, task.Delivery.WantedURL); errors.Is(err, errWithdrawn) {
				cancel(errCancelled)
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		stopTimer()
		watcher.Wait()
	}
}

// timeLeft goes by the store's clock alone if it can, since both the machine's and the provider's may be wrong.
func timeLeft(run wire.Config, wanted http.Header, now time.Time) time.Duration {
	if storeNow, err := http.ParseTime(wanted.Get("Date")); err == nil {
		now = storeNow
		if sent, err := http.ParseTime(wanted.Get("Last-Modified")); err == nil && timeoutOf(run) > 0 {
			return sent.Add(timeoutOf(run)).Sub(now)
		}
	}
	return run.Delivery.StartBy.Sub(now)
}

func timeoutOf(run wire.Config) time.Duration {
	seconds, _ := strconv.ParseUint(run.InputText(wire.InputTimeout), 10, 32) // 0 is no timeout
	return time.Duration(seconds) * time.Second
}
