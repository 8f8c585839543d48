//go:build linux

package runner

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	maxReboots    = 10
	rebootTimeout = 10 * time.Minute
	// shutdownWait is how long to wait for the agent's own TERM when the reboot command was ended by a signal.
	shutdownWait = 30 * time.Second
)

// beginReboot records that a run goes on after the next boot, and brings that about.
func (r *Runner) beginReboot(ctx context.Context, run wire.Config, record journal.Record, result wire.Result) {
	refuse := func(why string) {
		result.Reason = "exit code 194 asks for a reboot, but " + why
		r.Results.Finish(record, result)
	}
	if r.RebootCommand == "" {
		refuse("this agent has no --reboot-command")
		return
	}
	if record.Reboots >= maxReboots {
		refuse(fmt.Sprintf("the run has had the limit of %d", maxReboots))
		return
	}
	record.Phase = journal.Rebooting
	record.Reboots++
	record.Result = &wire.Result{Stdout: result.Stdout, Stderr: result.Stderr, Lines: result.Lines, Notices: result.Notices, ExitCode: hook.RebootCode}
	record.Resume = &journal.Resume{Run: run, BootID: r.Machine.BootID(), AskedAt: time.Now().UTC()}
	if err := r.Journal.Save(record); err != nil {
		refuse("the agent cannot write its journal: " + err.Error())
		return
	}
	r.progressOf(run, record).SendLast(ctx, result.Lines)
	r.reboot(ctx, record)
}

// reboot runs the reboot command and waits. It returns when the agent is stopping, or after it has failed the run
// because the machine stayed up.
func (r *Runner) reboot(ctx context.Context, record journal.Record) {
	r.Log.Info("rebooting, as the run asks", "name", record.Name, "id", record.ID, "count", record.Reboots)
	result := *record.Result
	result.Reason = r.awaitReboot(ctx, record.Resume.AskedAt.Add(rebootTimeout))
	if agentIsStopping(ctx) {
		return
	}
	if ctx.Err() != nil {
		result = EndedBy(context.Cause(ctx), result)
	}
	r.Results.Finish(record, result)
}

// awaitReboot returns why the machine is still up.
func (r *Runner) awaitReboot(ctx context.Context, deadline time.Time) (reason string) {
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", r.RebootCommand)
	command.WaitDelay = time.Second
	printed, err := command.CombinedOutput()
	code := command.ProcessState.ExitCode()
	if code == 0 || ctx.Err() != nil {
		<-ctx.Done()
		return fmt.Sprintf("the run asked for a reboot, and the machine was still up %s later", rebootTimeout)
	}
	endedBySignal := code < 0 || code > 128
	if endedBySignal {
		pace.Sleep(ctx, shutdownWait)
	}
	return fmt.Sprintf("the run asked for a reboot, and %q failed: %v: %s", r.RebootCommand, err, strings.TrimSpace(string(printed)))
}
