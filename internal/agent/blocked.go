//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// blockedQueueTimeout is how long a blocked run holds up those behind it.
const blockedQueueTimeout = 5 * time.Second

// blockedRuns are the runs that cannot start because the agent cannot tell whether they are cancelled.
type blockedRuns struct {
	recorder *activity.Recorder
	byID     map[string]*blockedRun
}

type blockedRun struct {
	since, retryAt time.Time
	failures       int
	err            error
}

// holdsUpQueue reports whether the runs behind this one should still wait for it.
func (b *blockedRun) holdsUpQueue() bool {
	return time.Since(b.since) < blockedQueueTimeout && !web.Permanent(b.err)
}

// ask asks whether a run may start. With no clear answer it returns the run as blocked, and asks again only after a pause.
func (b blockedRuns) ask(ctx context.Context, client *web.Client, run wire.Config) (wanted.Verdict, *blockedRun) {
	blocked := b.byID[run.ID]
	if blocked != nil && time.Now().Before(blocked.retryAt) {
		return wanted.Verdict{}, blocked
	}
	verdict, err := wanted.BeforeStart(ctx, client, run)
	if err == nil || ctx.Err() != nil {
		b.forget(run.ID)
		return verdict, nil
	}
	if blocked == nil {
		blocked = &blockedRun{since: time.Now()}
		b.byID[run.ID] = blocked
	}
	blocked.failures++
	blocked.err = fmt.Errorf("%q has not started, as the agent cannot tell whether it is cancelled: %w", run.Name, err)
	blocked.retryAt = time.Now().Add(pace.RetryDelay(blocked.failures, pace.LongestRetry, err))
	b.recorder.SetProblem("run "+run.ID, blocked.err)
	return wanted.Verdict{}, blocked
}

func (b blockedRuns) forget(id string) {
	delete(b.byID, id)
	b.recorder.SetProblem("run "+id, nil)
}

// keepOnly forgets the runs that have left the queue.
func (b blockedRuns) keepOnly(queue []task) {
	for id := range b.byID {
		if !slices.ContainsFunc(queue, func(queued task) bool { return queued.ID == id }) {
			b.forget(id)
		}
	}
}

func (b blockedRuns) err() error {
	var all []error
	for _, blocked := range b.byID {
		all = append(all, blocked.err)
	}
	return errors.Join(all...)
}
