//go:build linux

package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// blockedQueueTimeout is how long a run whose cancel URL gives no clear answer holds up those behind it.
	blockedQueueTimeout = 5 * time.Second
	requestTimeout      = 10 * time.Second
	// maxSkipped keeps a Status within its size limit.
	maxSkipped = 500
)

// task is a run that has not ended, with its record so far.
type task struct {
	source.Run
	record journal.Record
	// deadline is a one-off's, once checkBeforeStart has found it.
	deadline time.Time
}

// prepare sends the node's status, upgrades the agent if the document asks, and returns the runs to take, in order.
// complete is false if part of the poll failed. With an error, no run may start.
func (a *agent) prepare(ctx context.Context, document source.Document, complete bool) ([]task, error) {
	instanceID := a.instanceID()
	queue, skipped := a.selectRuns(document, complete, instanceID)
	if settings := document.Settings; settings != nil {
		a.status.update(settings.StatusURL, func(status *wire.Status) {
			status.Hostname, status.InstanceID, status.Skipped = hostname(), instanceID, skipped[:min(len(skipped), maxSkipped)]
		})
		if err := a.status.announce(ctx); err != nil {
			return nil, fmt.Errorf("sending the node's status: %w", err)
		}
		a.upgrader.confirm()
		if !a.StatusOnly && len(a.journal.In(journal.Rebooting)) == 0 {
			a.upgrader.consider(ctx, settings.Upgrade)
		}
		a.status.update(settings.StatusURL, a.upgrader.describe)
	}
	return queue, nil
}

// selectRuns returns the runs for this machine, and the ids of those for another.
func (a *agent) selectRuns(document source.Document, complete bool, instanceID string) (queue []task, skipped []string) {
	// A run that goes on after a reboot comes first, as soon as a poll shows that the network is back.
	if complete || len(document.Runs) > 0 {
		for _, record := range a.journal.In(journal.Rebooting) {
			queue = append(queue, task{Run: source.Run{Config: record.Resume.Run}, record: record})
		}
	}
	var listed []string
	var waiting []waitingRun
	for _, run := range document.Runs {
		if listed = append(listed, run.ID); run.Delivery.Read != nil {
			continue // see serveReads
		}
		phase := a.journal.Phase(run.ID)
		if (phase != journal.New && phase != journal.Lost) || a.isOnlyData(run.Config) || (document.Settings == nil && a.adopt(run.Config)) {
			continue
		}
		wanted := run.InputText(wire.InputInstanceID)
		if isOtherInstance(wanted, instanceID) {
			skipped = append(skipped, run.ID)
			waiting = append(waiting, waitingRun{ID: run.ID, Name: run.Name, Why: fmt.Sprintf("meant for instance %s, and this is %s", wanted, instanceID)})
			continue
		}
		waiting = append(waiting, waitingRun{ID: run.ID, Name: run.Name})
		target := a.Reporter.TargetOf(run.Config)
		target.WantedURL = run.Delivery.WantedURL
		queue = append(queue, task{Run: run, record: journal.Record{
			Phase: phase, ID: run.ID, Name: run.Name, Group: run.Group, Action: run.InputText(wire.InputAction),
			InstanceID: wanted, Target: target,
		}})
	}
	if complete {
		a.journal.Prune(listed)
		a.recorder.setWaiting(waiting)
		for id := range a.blocked {
			if !slices.ContainsFunc(queue, func(t task) bool { return t.ID == id }) {
				a.unblock(id)
			}
		}
	}
	return queue, skipped
}

// adopt reports whether an earlier agent on the machine has taken a run, and then records the run as done: Heat goes
// on listing it, and that agent's own record may be cleaned away.
func (a *agent) adopt(run wire.Config) bool {
	at, taken := a.poller.source.TakenEarlier(run.ID)
	if taken {
		a.save(journal.Record{
			Phase: journal.Done, ID: run.ID, Name: run.Name, Group: run.Group, Action: run.InputText(wire.InputAction),
			StartedAt: at, Adopted: true,
		})
	}
	return taken
}

// takeNext runs or refuses the first run that is not blocked, and reports whether there was one.
func (a *agent) takeNext(ctx context.Context, queue []task) bool {
	for _, task := range queue {
		if task.record.StartedAt.IsZero() {
			task.record.StartedAt = time.Now().UTC()
		}
		if refusal, refused := a.refusal(task); refused {
			a.finish(task.record, refusal)
			return true
		}
		cancelled, blocked := a.checkBeforeStart(ctx, &task)
		switch {
		case ctx.Err() != nil:
			return false
		case blocked != nil && time.Since(blocked.since) < blockedQueueTimeout && !web.Permanent(blocked.err) && !a.Once:
			return false
		case blocked != nil:
			continue
		case cancelled && task.record.Phase == journal.New && task.Delivery.OneOff:
			task.record.Target = report.Target{} // nobody waits for a one-off that has not started
			a.finish(task.record, wire.Result{Outcome: wire.Cancelled, Reason: "the run was cancelled, or out of time, before it started"})
		case cancelled && task.record.Phase == journal.New:
			a.finish(task.record, wire.Result{Outcome: wire.Cancelled, Reason: "the run was cancelled before it started"})
		case cancelled:
			a.finish(task.record, endedBy(errCancelled, *task.record.Result))
		default:
			if task.record.Phase == journal.New {
				task.record.StartedAt = time.Now().UTC() // a slow check must not use up the run's timeout
			}
			ctx, stop := a.whileWanted(ctx, task)
			a.execute(ctx, task)
			stop()
		}
		return true
	}
	return false
}

// refusal returns the failure to report for a run that must not start.
func (a *agent) refusal(task task) (wire.Result, bool) {
	var result wire.Result
	switch cannotReport := a.Reporter.Check(task.Config); {
	case task.record.Phase == journal.Lost:
		result.Outcome, result.Stderr = wire.Interrupted, logTail(a.StateDir, task.ID)
		result.Reason = "the run was started, but the agent's record of it is damaged, so how it ended is unknown"
	case task.record.Phase == journal.Rebooting && isOtherInstance(task.record.InstanceID, a.instanceID()):
		result.Reason = "the run began on the machine whose disk this is a copy of"
	case task.Fault != "":
		result.Reason = task.Fault
	case isOtherInstance(task.InputText(wire.InputInstallID), a.journal.InstallID):
		result.Outcome, result.Reason = wire.Rebuilt, "the machine was rebuilt, so it needs CREATE and not UPDATE"
	case cannotReport != nil:
		result.Reason = cannotReport.Error()
	case runsNoHook(task.Group):
		result.Reason = fmt.Sprintf("the config's group is %q, which runs nothing; give it a group such as \"script\"", task.Group)
	}
	return result, result.Reason != ""
}

func runsNoHook(group string) bool {
	return group == "" || group == wire.GroupNone || group == "os-apply-config"
}

// isOnlyData reports whether an entry has nothing to run and nobody waiting for it.
func (a *agent) isOnlyData(run wire.Config) bool {
	return runsNoHook(run.Group) && a.Reporter.TargetOf(run) == report.Target{}
}

func isOtherInstance(wanted, actual string) bool {
	return wanted != "" && actual != "" && !strings.EqualFold(wanted, actual)
}
