//go:build linux

package agent

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	maxReboots    = 10
	rebootTimeout = 10 * time.Minute
	// shutdownWait is how long to wait for the agent's own TERM when the reboot command was ended by a signal.
	shutdownWait = 30 * time.Second
)

// beginReboot records that a run goes on after the next boot, and brings that about.
func (a *agent) beginReboot(ctx context.Context, run wire.Config, record journal.Record, result wire.Result) {
	switch {
	case a.RebootCommand == "":
		result.Reason = "exit code 194 asks for a reboot, but this agent has no --reboot-command"
	case record.Reboots >= maxReboots:
		result.Reason = fmt.Sprintf("exit code 194 asks for a reboot, but the run has had the limit of %d", maxReboots)
	default:
		record.Phase, record.Reboots = journal.Rebooting, record.Reboots+1
		record.Result = &wire.Result{Stdout: result.Stdout, Stderr: result.Stderr, Lines: result.Lines, ExitCode: hook.RebootCode}
		record.Resume = &journal.Resume{Run: run, BootID: a.bootID(), AskedAt: time.Now().UTC()}
		err := a.journal.Save(record)
		if err == nil {
			a.sendLastLines(ctx, run, record)
			a.reboot(ctx, record)
			return
		}
		result.Reason = "exit code 194 asks for a reboot, but the agent cannot write its journal: " + err.Error()
	}
	a.finish(record, result)
}

// reboot runs the reboot command and waits. It returns when the agent is stopping, or after it has failed the run
// because the machine stayed up.
func (a *agent) reboot(ctx context.Context, record journal.Record) {
	a.logFor(record).Info("rebooting, as the run asks", "count", record.Reboots)
	result := *record.Result
	result.Reason = fmt.Sprintf("the run asked for a reboot, and the machine was still up %s later", rebootTimeout)
	waiting, cancel := context.WithDeadline(ctx, record.Resume.AskedAt.Add(rebootTimeout))
	defer cancel()

	command := exec.CommandContext(waiting, "/bin/sh", "-c", a.RebootCommand)
	command.WaitDelay = time.Second
	output, err := command.CombinedOutput()
	if code := command.ProcessState.ExitCode(); code == 0 || waiting.Err() != nil {
		<-waiting.Done()
	} else {
		result.Reason = fmt.Sprintf("the run asked for a reboot, and %q failed: %v: %s", a.RebootCommand, err, strings.TrimSpace(string(output)))
		if code < 0 || code > 128 {
			sleep(waiting, shutdownWait)
		}
	}
	switch {
	case agentIsStopping(ctx):
	case ctx.Err() != nil:
		a.finish(record, endedBy(context.Cause(ctx), result))
	default:
		a.finish(record, result)
	}
}
