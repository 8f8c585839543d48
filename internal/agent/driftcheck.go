//go:build linux

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	checkScriptTimeout = time.Minute
	// checkOutputBytes is how much of the end of a failed check's output is reported.
	checkOutputBytes = 400
)

// describingInputs are those of Heat's own inputs that a check gets. The others belong to one run, and some are credentials.
var describingInputs = []string{wire.InputServerID, wire.InputStackID, wire.InputResourceName}

// checkOf returns a job's check as a config that is safe to keep on disk, or nil.
func checkOf(job hook.Job) *wire.Config {
	extras := job.Config.Extras()
	if extras.Check == "" {
		return nil
	}
	where := wire.Extras{RunAs: extras.RunAs}
	if path.IsAbs(extras.WorkingDir) { // a relative one is gone with the run's files
		where.WorkingDir = extras.WorkingDir
	}
	return &wire.Config{
		Name: job.Config.Name, Group: wire.GroupScript, Config: wire.Quote(extras.Check),
		Options: map[string]json.RawMessage{wire.OptionExtras: wire.Encode(where)},
		Inputs: slices.DeleteFunc(job.Inputs(), func(input wire.Input) bool {
			ofTheRun := wire.IsReservedInput(input.Name) || input.Name == wire.InputAttempt
			return slices.Contains(job.Secrets, input.Name) || ofTheRun && !slices.Contains(describingInputs, input.Name)
		}),
	}
}

// runCheck returns a check's exit code and, unless that is 0, a line about it.
func (a *agent) runCheck(ctx context.Context, config wire.Config) (code int, failure string) {
	job, err := a.newJob(config, 1)
	if err != nil {
		return 1, "check could not start: " + oneLine(err.Error())
	}
	defer a.removeWorkDir(job.WorkDir)
	for _, secret := range a.files.Secrets(ctx) {
		job.Mask.Add(wire.Quote(secret))
	}
	output := &tailWriter{tailBuffer{limit: checkOutputBytes}}
	stdout, stderr := job.Mask.Writer(output), job.Mask.Writer(output)
	job.Stdout, job.Stderr = stdout, stderr
	job.Started = func(group int) {
		if ctx.Err() == nil { // else the record may be a run's by now
			a.rememberProcess(group)
		}
	}
	limited, cancel := context.WithTimeout(ctx, checkScriptTimeout)
	defer cancel()
	exit := a.Hooks.Run(limited, job)
	_, _ = stdout.Close(), stderr.Close() // writing to a buffer cannot fail
	if exit.Code == 0 {
		return 0, ""
	}
	failure = fmt.Sprintf("check failed with exit code %d", exit.Code)
	if errors.Is(limited.Err(), context.DeadlineExceeded) {
		failure = fmt.Sprintf("check did not end within %.0f seconds", checkScriptTimeout.Seconds())
	}
	said := strings.Replace(output.String(), wire.CutNotice, "...", 1) + " " + fmt.Sprintf("%.*s", checkOutputBytes, job.Mask.Text(exit.Reason))
	return exit.Code, strings.TrimSuffix(failure+": "+oneLine(said), ": ")
}

type tailWriter struct{ tailBuffer }

func (w *tailWriter) Write(data []byte) (int, error) {
	w.add(data)
	return len(data), nil
}
