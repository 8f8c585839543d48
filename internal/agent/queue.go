//go:build linux

package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/output"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/runner"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// task is a run that has not ended, with its record so far.
type task struct {
	source.Run
	record journal.Record
}

// selectRuns returns the runs for this machine in order, and the ids of those for another.
// complete is false if part of the poll failed.
func (a *agent) selectRuns(document source.Document, complete bool) (queue []task, skipped []string) {
	// A run that goes on after a reboot comes first, as soon as a poll shows that the network is back.
	if complete || len(document.Runs) > 0 {
		for _, record := range a.journal.In(journal.Rebooting) {
			queue = append(queue, task{Run: source.Run{Config: record.Resume.Run}, record: record})
		}
	}
	instanceID := a.machine.InstanceID()
	var inDocument []string
	var waiting []activity.WaitingRun
	for _, run := range document.Runs {
		inDocument = append(inDocument, run.ID)
		if !a.isPending(run) {
			continue
		}
		record := journal.Record{
			Phase: a.journal.Phase(run.ID), ID: run.ID, Name: run.Name, Group: run.Group, Action: run.InputText(wire.InputAction),
		}
		takenAt, taken := a.source.TakenEarlier(run.ID)
		if taken && document.Settings == nil {
			a.adopt(record, takenAt)
			continue
		}
		record.InstanceID = run.InputText(wire.InputInstanceID)
		if machine.IsOther(record.InstanceID, instanceID) {
			why := fmt.Sprintf("meant for instance %s, and this is %s", record.InstanceID, instanceID)
			waiting = append(waiting, activity.WaitingRun{ID: run.ID, Name: run.Name, Why: why})
			skipped = append(skipped, run.ID)
			continue
		}
		record.Target = a.Reporter.TargetOf(run.Config)
		record.Target.WantedURL = run.Delivery.WantedURL
		waiting = append(waiting, activity.WaitingRun{ID: run.ID, Name: run.Name})
		queue = append(queue, task{Run: run, record: record})
	}
	if complete {
		a.journal.Prune(inDocument)
		a.recorder.SetWaiting(waiting)
		a.blocked.keepOnly(queue)
	}
	return queue, skipped
}

// isPending reports whether an entry of the document still needs the main loop to run or refuse it.
func (a *agent) isPending(run source.Run) bool {
	if run.IsCommand() {
		return false
	}
	phase := a.journal.Phase(run.ID)
	if run.Delivery.Read != nil || (phase != journal.New && phase != journal.Lost) {
		return false
	}
	nobodyWaits := a.Reporter.TargetOf(run.Config) == report.Target{}
	isOnlyData := runsNoHook(run.Group) && nobodyWaits
	return !isOnlyData
}

// outlook polls for the node's deployments and the runs that are to come.
func (a *agent) outlook(ctx context.Context) (outlook install.Outlook, err error) {
	document, err := a.poller.Poll(ctx)
	if err != nil || document.Settings == nil {
		return outlook, err
	}
	outlook.Deployments = document.Settings.Deployments
	instanceID := a.machine.InstanceID()
	for _, run := range document.Runs {
		isForOther := machine.IsOther(run.InputText(wire.InputInstanceID), instanceID)
		if a.isPending(run) && run.Fault == "" && !isForOther {
			outlook.Pending = append(outlook.Pending, run.Config)
		}
	}
	return outlook, nil
}

// adopt records as done a run that an earlier agent on the machine has taken: Heat goes on listing it, and that
// agent's own record may be cleaned away.
func (a *agent) adopt(record journal.Record, takenAt time.Time) {
	record.Phase = journal.Done
	record.StartedAt = takenAt
	record.Adopted = true
	a.results.Save(record)
}

// takeNext runs or refuses the first run that is not blocked, and reports whether there was one.
func (a *agent) takeNext(ctx context.Context, queue []task) bool {
	for _, next := range queue {
		if next.record.Phase != journal.Rebooting {
			next.record.StartedAt = time.Now().UTC()
		}
		refusal, refused := a.refusal(next)
		if refused {
			a.results.Finish(next.record, refusal)
			return true
		}
		verdict, blocked := a.blocked.ask(ctx, a.client, next.Config)
		switch {
		case ctx.Err() != nil:
			return false
		case blocked != nil && blocked.holdsUpQueue() && !a.Once:
			return false
		case blocked != nil:
			continue
		case verdict.Cancelled:
			a.finishCancelled(next)
		default:
			a.execute(ctx, next, verdict)
		}
		return true
	}
	return false
}

func (a *agent) execute(ctx context.Context, next task, verdict wanted.Verdict) {
	if next.record.Phase == journal.New {
		next.record.StartedAt = time.Now().UTC() // a slow verdict must not use up the run's timeout
	}
	a.status.SetRunning(next.Name)
	defer a.status.SetRunning("")
	a.drift.Pause()
	defer a.drift.Resume()
	ctx, stopWatching := wanted.Watch(ctx, a.client, next.Config, next.record.StartedAt, verdict)
	defer stopWatching()
	a.runner.Execute(ctx, next.Config, next.record)
}

func (a *agent) finishCancelled(next task) {
	switch {
	case next.record.Phase == journal.Rebooting:
		a.results.Finish(next.record, runner.EndedBy(wanted.ErrCancelled, *next.record.Result))
	case next.Delivery.OneOff:
		next.record.Target = report.Target{} // nobody waits for a one-off that has not started
		a.results.Finish(next.record, wire.Result{Outcome: wire.Cancelled, Reason: "the run was cancelled, or out of time, before it started"})
	default:
		a.results.Finish(next.record, wire.Result{Outcome: wire.Cancelled, Reason: "the run was cancelled before it started"})
	}
}

// refusal returns the failure to report for a run that must not start.
func (a *agent) refusal(next task) (result wire.Result, refused bool) {
	cannotReport := a.Reporter.Check(next.Config)
	switch {
	case next.record.Phase == journal.Lost:
		result.Outcome = wire.Interrupted
		result.Stderr = output.LogTail(a.StateDir, next.ID)
		result.Reason = "the run was started, but the agent's record of it is damaged, so how it ended is unknown"
	case next.record.Phase == journal.Rebooting && machine.IsOther(next.record.InstanceID, a.machine.InstanceID()):
		result.Reason = "the run began on the machine whose disk this is a copy of"
	case next.Fault != "":
		result.Reason = next.Fault
	case machine.IsOther(next.InputText(wire.InputInstallID), a.journal.InstallID):
		result.Outcome = wire.Rebuilt
		result.Reason = "the machine was rebuilt, so it needs CREATE and not UPDATE"
	case cannotReport != nil:
		result.Reason = cannotReport.Error()
	case runsNoHook(next.Group):
		result.Reason = fmt.Sprintf("the config's group is %q, which runs nothing; give it a group such as \"script\"", next.Group)
	}
	return result, result.Reason != ""
}

func runsNoHook(group string) bool {
	return group == "" || group == wire.GroupNone || group == "os-apply-config"
}
