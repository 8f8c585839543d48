//go:build linux

package wanted

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	cancelInterval = 1500 * time.Millisecond
	// firstLook comes soon, for a one-off that was withdrawn just as it started.
	firstLook = time.Second
	// lookInterval can be long, since a provider that can still do so cancels a one-off before it withdraws it.
	lookInterval = 15 * time.Second
)

// ErrCancelled is the cause with which a watched context ends when the run is cancelled or withdrawn.
var ErrCancelled = errors.New("the run was cancelled")

// TimeoutError is the cause with which a watched context ends when the run is out of time.
type TimeoutError struct{ limit time.Duration }

func (e TimeoutError) Error() string {
	return fmt.Sprintf("the run did not end within its timeout of %s", e.limit)
}

// Watch returns a context that also ends when a run that has started is no longer wanted. An outage does not end it.
func Watch(ctx context.Context, client *web.Client, run wire.Config, startedAt time.Time, verdict Verdict) (watched context.Context, stop func()) {
	ctx, stopTimer := withDeadline(ctx, run, startedAt, verdict)
	ctx, cancel := context.WithCancelCause(ctx)
	var watchers sync.WaitGroup
	watchers.Go(func() { watchCancellation(ctx, client, run, cancel) })
	if run.Delivery.OneOff {
		watchers.Go(func() { watchWithdrawal(ctx, client, run, cancel) })
	}
	return ctx, func() {
		cancel(nil)
		stopTimer()
		watchers.Wait()
	}
}

func withDeadline(ctx context.Context, run wire.Config, startedAt time.Time, verdict Verdict) (context.Context, context.CancelFunc) {
	timeout, hasTimeout := timeoutOf(run)
	var deadlines []time.Time
	if hasTimeout {
		deadlines = append(deadlines, startedAt.Add(timeout))
	}
	if run.Delivery.OneOff {
		deadlines = append(deadlines, verdict.Deadline)
	}
	if len(deadlines) == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, slices.MinFunc(deadlines, time.Time.Compare), TimeoutError{timeout})
}

func watchCancellation(ctx context.Context, client *web.Client, run wire.Config, cancel context.CancelCauseFunc) {
	pace.Sleep(ctx, pace.Jitter(cancelInterval))
	for ctx.Err() == nil {
		cancelled, _ := isCancelled(ctx, client, run, nil)
		if cancelled {
			cancel(ErrCancelled)
		}
		pace.Sleep(ctx, pace.Jitter(cancelInterval))
	}
}

func watchWithdrawal(ctx context.Context, client *web.Client, run wire.Config, cancel context.CancelCauseFunc) {
	pace.Sleep(ctx, pace.Jitter(firstLook))
	for ctx.Err() == nil {
		err := CheckOneOff(ctx, client, run.Delivery.WantedURL)
		if errors.Is(err, ErrWithdrawn) {
			cancel(ErrCancelled)
		}
		pace.Sleep(ctx, pace.Jitter(lookInterval))
	}
}
