//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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
	// orderPatience is how long a run whose cancel URL gives no clear answer holds up those behind it.
	orderPatience  = 5 * time.Second
	requestTimeout = 10 * time.Second
	// mostSkipped keeps a Status within its size limit.
	mostSkipped = 500
)

// task is a run that has not ended, with its record so far.
type task struct {
	source.Run
	record journal.Record
}

// doubt is a run that cannot start because the agent cannot tell whether it is cancelled.
type doubt struct {
	since, retryAt time.Time
	failures       int
	err            error
}

// prepare acts on a document's settings and returns the runs to take, in order. With an error, none may start.
func (a *agent) prepare(ctx context.Context, document source.Document, complete bool) ([]task, error) {
	instanceID := a.instanceID()
	queue, skipped := a.sort(document, complete, instanceID)
	if settings := document.Settings; settings != nil {
		a.status.update(settings.StatusURL, func(status *wire.Status) {
			status.Hostname, status.InstanceID, status.Skipped = hostname(), instanceID, skipped[:min(len(skipped), mostSkipped)]
		})
		if err := a.status.announce(ctx); err != nil {
			return nil, fmt.Errorf("sending the node's status: %w", err)
		}
		a.upgrader.confirm()
		if len(a.journal.In(journal.Rebooting)) == 0 {
			a.upgrader.consider(ctx, settings.Upgrade)
		}
		a.status.update(settings.StatusURL, a.upgrader.describe)
	}
	return queue, nil
}

// sort returns the runs for this machine, and the ids of those for another.
func (a *agent) sort(document source.Document, complete bool, instanceID string) (queue []task, skipped []string) {
	// What was interrupted by a reboot comes before what is new. It waits only for a sign that the network is back.
	if complete || len(document.Runs) > 0 {
		for _, record := range a.journal.In(journal.Rebooting) {
			queue = append(queue, task{source.Run{Config: record.Resume.Run}, record})
		}
	}
	var listed []string
	var waiting []waitingRun
	for _, run := range document.Runs {
		listed = append(listed, run.ID)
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
		queue = append(queue, task{run, journal.Record{
			Phase: phase, ID: run.ID, Name: run.Name, Group: run.Group, Action: run.InputText(wire.InputAction),
			InstanceID: wanted, Target: a.Reporter.TargetOf(run.Config),
		}})
	}
	if complete {
		a.journal.Prune(listed)
		a.board.setWaiting(waiting)
		for id := range a.doubts {
			if !slices.ContainsFunc(queue, func(t task) bool { return t.ID == id }) {
				a.settle(id)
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

// takeNext takes the first run that can be taken, and reports whether there was one.
func (a *agent) takeNext(ctx context.Context, queue []task) bool {
	for _, task := range queue {
		if task.record.StartedAt.IsZero() {
			task.record.StartedAt = time.Now().UTC()
		}
		if refusal, refused := a.refusal(task); refused {
			a.finish(task.record, refusal)
			return true
		}
		cancelled, unsure := a.checkBeforeStart(ctx, task)
		switch {
		case ctx.Err() != nil:
			return false
		case unsure != nil && time.Since(unsure.since) < orderPatience && !web.Hopeless(unsure.err) && !a.Once:
			return false
		case unsure != nil:
			continue
		case cancelled && task.record.Phase == journal.New:
			a.finish(task.record, wire.Result{Outcome: wire.Cancelled, Reason: "the run was cancelled before it started"})
		case cancelled:
			a.finish(task.record, endedBy(errCancelled, *task.record.Result))
		case task.record.Phase == journal.New:
			task.record.StartedAt = time.Now().UTC() // a slow check must not use up the run's timeout
			a.execute(ctx, task)
		default:
			a.execute(ctx, task)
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

func (a *agent) checkBeforeStart(ctx context.Context, task task) (cancelled bool, unsure *doubt) {
	unsure = a.doubts[task.ID]
	if unsure != nil && time.Now().Before(unsure.retryAt) {
		return false, unsure
	}
	// A stale "not found" from one replica would start a cancelled run.
	cancelled, err := a.isCancelled(ctx, task.Config, map[string]string{"X-Newest": "true"})
	if err == nil || ctx.Err() != nil {
		a.settle(task.ID)
		return cancelled, nil
	}
	if unsure == nil {
		unsure = &doubt{since: time.Now()}
		a.doubts[task.ID] = unsure
	}
	unsure.failures++
	unsure.err = fmt.Errorf("%q has not started, as the agent cannot tell whether it is cancelled: %w", task.Name, err)
	unsure.retryAt = time.Now().Add(retryDelay(unsure.failures, slowestRetry, err))
	a.board.setProblem("run "+task.ID, unsure.err)
	return false, unsure
}

func (a *agent) settle(id string) {
	delete(a.doubts, id)
	a.board.setProblem("run "+id, nil)
}

func (a *agent) doubtError() error {
	var all []error
	for _, unsure := range a.doubts {
		all = append(all, unsure.err)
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
