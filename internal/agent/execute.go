//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const cancelInterval = 1500 * time.Millisecond

var errCancelled = errors.New("the run was cancelled")

type timeoutError struct{ limit time.Duration }

func (e timeoutError) Error() string {
	return fmt.Sprintf("the run did not end within its timeout of %s", e.limit)
}

// execute runs a task until it has a result or the machine reboots.
func (a *agent) execute(ctx context.Context, task task) {
	record := task.record
	a.status.setRunning(record.Name)
	defer a.status.setRunning("")
	a.drift.pause()
	defer a.drift.resume()
	ctx, stopWatching := a.watch(ctx, task)
	defer stopWatching()

	var earlier wire.Result
	if record.Phase == journal.Rebooting {
		if earlier = *record.Result; record.Resume.BootID == a.bootID() {
			a.reboot(ctx, record)
			return
		}
	}
	if ctx.Err() != nil {
		if record.Phase == journal.Rebooting && !agentIsStopping(ctx) {
			a.finish(record, endedBy(context.Cause(ctx), earlier))
		}
		return
	}
	record.Phase, record.Result, record.Resume = journal.Running, nil, nil
	if err := a.journal.Save(record); err != nil {
		a.finish(record, wire.Result{Reason: "the run was not started, as the agent cannot write its journal: " + err.Error()})
		return
	}
	a.logFor(record).Info("run started", "group", record.Group, "action", record.Action)
	result := a.runHook(ctx, task.Config, record, earlier)
	if result.Outcome == "" && result.ExitCode == hook.RebootCode {
		a.beginReboot(ctx, task.Config, record, result)
		return
	}
	for _, declared := range task.Outputs {
		if declared.ErrorOutput && result.Outputs[declared.Name] != nil {
			record.ErrorOutput = declared.Name
		}
	}
	a.finish(record, result)
}

// watch returns a context that also ends when the run is cancelled or out of time.
func (a *agent) watch(ctx context.Context, task task) (context.Context, func()) {
	stopTimer := func() {}
	if seconds, err := strconv.ParseUint(task.InputText(wire.InputTimeout), 10, 32); err == nil && seconds > 0 {
		limit := time.Duration(seconds) * time.Second
		ctx, stopTimer = context.WithDeadlineCause(ctx, task.record.StartedAt.Add(limit), timeoutError{limit})
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for sleep(ctx, jitter(cancelInterval)) {
			if cancelled, _ := a.isCancelled(ctx, task.Config, nil); cancelled { // an outage must not stop a run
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

func agentIsStopping(ctx context.Context) bool {
	return ctx.Err() != nil && endedBy(context.Cause(ctx), wire.Result{}).Outcome == wire.Interrupted
}

// endedBy sets the outcome and reason of a run whose context ended with cause.
func endedBy(cause error, result wire.Result) wire.Result {
	result.Outcome, result.Reason = wire.Interrupted, "the agent was stopped during the run, which may be partly done"
	if errors.Is(cause, errCancelled) {
		result.Outcome, result.Reason = wire.Cancelled, cause.Error()
	} else if timeout, ok := errors.AsType[timeoutError](cause); ok {
		result.Outcome, result.Reason = wire.TimedOut, timeout.Error()
	}
	return result
}

// runHook returns a result that has the run's secrets only in sensitive outputs. earlier holds the output from before a reboot.
func (a *agent) runHook(ctx context.Context, run wire.Config, record journal.Record, earlier wire.Result) wire.Result {
	job, err := a.newJob(run, record.Reboots+1)
	hide := &job.Mask
	if err != nil {
		earlier.ExitCode, earlier.Reason = 1, hide.Text(err.Error())
		return earlier
	}
	defer a.removeWorkDir(job.WorkDir)
	defer func() { _ = os.Remove(a.statePath(processFile)) }()

	output := newCapture(a.openRunLog(record.ID), earlier)
	stdout, stderr := hide.Writer(output.writer(&output.stdout)), hide.Writer(output.writer(&output.stderr))
	job.Stdout, job.Stderr, job.Started = stdout, stderr, a.rememberProcess

	stopProgress := a.sendProgress(ctx, run.InputText(wire.InputProgressURL), record.StartedAt, output)
	exit, cause := a.runWithFiles(ctx, job, record.Reboots > 0)
	_, _ = stdout.Close(), stderr.Close() // writing to a capture cannot fail
	stopProgress()

	result := wire.Result{ExitCode: exit.Code, ExactOutputs: run.InputText(wire.InputSealed) != ""}
	result.Stdout, result.Stderr = output.close()
	result.Lines = output.latestLines()
	var refusals []string
	result.Outputs, refusals = screenOutputs(job, exit.Outputs)
	// A refused output leaves the exit code alone, so that a request for a reboot still counts.
	// Otherwise finish fails the run, as it does any that has a reason.
	result.Reason = strings.TrimSpace(hide.Text(exit.Reason) + "\n" + strings.Join(refusals, "\n"))
	if cause != nil {
		return endedBy(cause, result)
	}
	return result
}
