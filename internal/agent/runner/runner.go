//go:build linux

// Package runner takes one run from its start to its result: the journal, the files, the hook and any reboots.
package runner

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/activity"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/disk"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/jobs"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/output"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/results"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Runner executes one run at a time.
type Runner struct {
	StateDir string
	// RebootCommand is a shell command. Empty refuses reboots.
	RebootCommand string
	Machine       machine.Machine
	Journal       *journal.Journal
	Client        *web.Client
	Jobs          jobs.Maker
	Hooks         hook.Table
	Files         *install.Installer
	// Outlook polls in the middle of a run, so that a file can move from one deployment to another.
	Outlook  func(context.Context) (install.Outlook, error)
	Disks    *disk.Syncer
	Results  *results.Sender
	Recorder *activity.Recorder
	Log      *slog.Logger
}

// Execute runs a run until it has a result or the machine reboots. ctx must come from wanted.Watch.
func (r *Runner) Execute(ctx context.Context, run wire.Config, record journal.Record) {
	var earlier wire.Result
	if record.Phase == journal.Rebooting {
		if record.Resume.BootID == r.Machine.BootID() {
			r.reboot(ctx, record)
			return
		}
		earlier = *record.Result
	}
	if ctx.Err() != nil {
		if record.Phase == journal.Rebooting && !agentIsStopping(ctx) {
			r.Results.Finish(record, EndedBy(context.Cause(ctx), earlier))
		}
		return
	}

	record.Phase = journal.Running
	record.Result = nil
	record.Resume = nil
	if err := r.Journal.Save(record); err != nil {
		r.Results.Finish(record, wire.Result{Reason: "the run was not started, as the agent cannot write its journal: " + err.Error()})
		return
	}
	r.Log.Info("run started", "name", record.Name, "id", record.ID, "group", record.Group, "action", record.Action)
	result := r.runHook(ctx, run, record, earlier)
	result = r.syncWrites(result)
	if result.Outcome == "" && result.ExitCode == hook.RebootCode {
		r.beginReboot(ctx, run, record, result)
		return
	}
	record.ErrorOutput = jobs.ErrorOutput(run, result.Outputs)
	r.Results.Finish(record, result)
}

// runHook returns a result that has the run's secrets only in sensitive outputs. earlier holds the output from before a reboot.
func (r *Runner) runHook(ctx context.Context, run wire.Config, record journal.Record, earlier wire.Result) wire.Result {
	job, err := r.Jobs.New(run, record.Reboots+1)
	if err != nil {
		earlier.ExitCode = 1
		earlier.Reason = job.Mask.Text(err.Error())
		return earlier
	}
	defer r.Jobs.Release(job)

	capture := output.NewCapture(output.OpenLog(r.StateDir, record.ID, r.Recorder), earlier)
	stdout := job.Mask.Writer(capture.Stdout())
	stderr := job.Mask.Writer(capture.Stderr())
	job.Stdout, job.Stderr = stdout, stderr

	stopProgress := r.progressOf(run, record).Start(ctx, capture)
	notices := earlier.Notices
	exit, cause := r.runWithFiles(ctx, job, record.Reboots > 0, func(text string) { notices = append(notices, text) })
	_ = stdout.Close() // writing to a capture cannot fail
	_ = stderr.Close()
	stopProgress()

	result := wire.Result{ExitCode: exit.Code, Notices: notices}
	result.Stdout, result.Stderr = capture.Close()
	result.Lines = capture.LatestLines()
	passed, refusals := jobs.ScreenOutputs(job, exit.Outputs)
	result.Outputs = passed
	// A refused output leaves the exit code alone, so that a request for a reboot still counts.
	// Otherwise Finish fails the run, as it does any that has a reason.
	result.Reason = strings.TrimSpace(job.Mask.Text(exit.Reason) + "\n" + strings.Join(refusals, "\n"))
	if cause != nil {
		return EndedBy(cause, result)
	}
	return result
}

func (r *Runner) progressOf(run wire.Config, record journal.Record) output.Progress {
	return output.Progress{Client: r.Client, URL: run.InputText(wire.InputProgressURL), StartedAt: record.StartedAt}
}

// EndedBy sets the outcome and reason of a run whose context ended with cause.
func EndedBy(cause error, result wire.Result) wire.Result {
	result.Outcome = outcomeOf(cause)
	result.Reason = cause.Error()
	if result.Outcome == wire.Interrupted {
		result.Reason = "the agent was stopped during the run, which may be partly done"
	}
	return result
}

func outcomeOf(cause error) wire.Outcome {
	_, timedOut := errors.AsType[wanted.TimeoutError](cause)
	switch {
	case errors.Is(cause, wanted.ErrCancelled):
		return wire.Cancelled
	case timedOut:
		return wire.TimedOut
	}
	return wire.Interrupted
}

func agentIsStopping(ctx context.Context) bool {
	return ctx.Err() != nil && outcomeOf(context.Cause(ctx)) == wire.Interrupted
}
