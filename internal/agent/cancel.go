//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// blockedRun is a run that cannot start because the agent cannot tell whether it is cancelled.
type blockedRun struct {
	since, retryAt time.Time
	failures       int
	err            error
}

// checkBeforeStart asks whether a run is cancelled, which a one-off also is once it is withdrawn or out of time.
// With no clear answer the run is blocked, and is asked about again later.
func (a *agent) checkBeforeStart(ctx context.Context, task *task) (cancelled bool, blocked *blockedRun) {
	blocked = a.blocked[task.ID]
	if blocked != nil && time.Now().Before(blocked.retryAt) {
		return false, blocked
	}
	// A stale "not found" from one replica would start a cancelled run.
	cancelled, err := a.isCancelled(ctx, task.Config, map[string]string{"X-Newest": "true"})
	if err == nil && !cancelled && task.Delivery.OneOff { // asked second, as a withdrawn run loses its cancellation last
		if task.deadline, err = a.oneOffDeadline(ctx, task.Config); errors.Is(err, errWithdrawn) {
			cancelled, err = true, nil
		}
	}
	if err == nil || ctx.Err() != nil {
		a.unblock(task.ID)
		return cancelled, nil
	}
	if blocked == nil {
		blocked = &blockedRun{since: time.Now()}
		a.blocked[task.ID] = blocked
	}
	blocked.failures++
	blocked.err = fmt.Errorf("%q has not started, as the agent cannot tell whether it is cancelled: %w", task.Name, err)
	blocked.retryAt = time.Now().Add(retryDelay(blocked.failures, longestRetry, err))
	a.recorder.setProblem("run "+task.ID, blocked.err)
	return false, blocked
}

func (a *agent) unblock(id string) {
	delete(a.blocked, id)
	a.recorder.setProblem("run "+id, nil)
}

func (a *agent) blockedError() error {
	var all []error
	for _, blocked := range a.blocked {
		all = append(all, blocked.err)
	}
	return errors.Join(all...)
}

func (a *agent) isCancelled(ctx context.Context, run wire.Config, header map[string]string) (bool, error) {
	address := run.InputText(wire.InputCancelURL)
	if address == "" {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := a.client.Do(ctx, web.Request{Method: http.MethodGet, URL: address, Header: header, Fresh: true})
	// Only 404 says that the run is wanted. A 401 or 403 may be a container that was removed to withdraw it.
	if web.Code(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}
