//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxSkipped keeps a Status within its size limit.
const maxSkipped = 500

// loop polls, and takes at most one run after each poll.
func (a *agent) loop(ctx context.Context) error {
	polls := pace.NewPolls(time.Now())
	for ctx.Err() == nil {
		began := time.Now()
		document, pollErr := a.poller.Poll(ctx)
		polls.Observe(time.Since(began), pollErr)

		queue, skipped := a.selectRuns(document, pollErr == nil)
		var statusErr error
		if document.Settings != nil {
			polls.Heard(time.Now(), document.Settings.Soon)
			statusErr = a.applySettings(ctx, *document.Settings, skipped)
		}
		wait := a.whyWait(ctx, len(queue) > 0)
		a.recorder.SetProblem("waiting", wait)

		worked := false
		if statusErr == nil && wait == nil {
			worked = a.takeNext(ctx, queue)
		}
		if a.Once && !worked {
			return errors.Join(pollErr, statusErr, wait, a.blocked.err())
		}
		if worked {
			debug.FreeOSMemory()
			polls.Ran(time.Now())
		}
		mayHaveMore := worked && (a.Once || len(queue) > 1)
		if !mayHaveMore {
			pace.Sleep(ctx, pace.Jitter(polls.Delay(time.Now(), a.poller.Interval())))
		}
	}
	return nil
}

// applySettings sends the node's status, and upgrades the agent if the settings ask. With an error, no run may start.
func (a *agent) applySettings(ctx context.Context, settings wire.Settings, skipped []string) error {
	a.drift.SetDeployments(settings.Deployments)
	instanceID := a.machine.InstanceID()
	a.status.Edit(func(current *wire.Status) {
		current.Hostname = machine.Hostname()
		current.InstanceID = instanceID
		current.Skipped = skipped[:min(len(skipped), maxSkipped)]
	})
	if err := a.status.Announce(ctx); err != nil {
		return fmt.Errorf("sending the node's status: %w", err)
	}
	a.upgrader.Confirm()
	if !a.StatusOnly && len(a.journal.In(journal.Rebooting)) == 0 {
		a.commands.WhileIdle(func() { a.upgrader.Consider(ctx, settings.Upgrade) })
	}
	a.status.Edit(a.upgrader.Describe)
	return nil
}

// whyWait says why no run may start now, or returns nil.
func (a *agent) whyWait(ctx context.Context, hasRuns bool) error {
	if a.StatusOnly {
		return errors.New("no run starts until cloud-init has ended")
	}
	// A shutdown that is planned later holds nothing back: one run may plan it as a fallback, for the next to cancel.
	if !a.scheduleWasClear {
		if err := a.machine.CheckSchedule(); err != nil {
			return err
		}
		a.scheduleWasClear = true
	}
	if hasRuns && a.machine.IsShuttingDown(ctx) {
		return errors.New("no run starts, as the machine is shutting down")
	}
	return nil
}
