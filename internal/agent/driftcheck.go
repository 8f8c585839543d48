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
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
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
	where := wire.Extras{RunAs: extras.RunAs, WorkingDir: extras.WorkingDir}
	// The files are copied for each check, so only one that shows a use for them gets them.
	if strings.Contains(extras.Check, wire.InputFilesPath) || extras.WorkingDir != "" && !path.IsAbs(extras.WorkingDir) {
		where.Files = extras.Files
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
func (a *agent) runCheck(ctx context.Context, check *install.Check, limit time.Duration) (code int, failure string) {
	job, err := a.newJob(check.Config, 1)
	if err == nil {
		defer a.removeWorkDir(job.WorkDir)
	}
	if err == nil && check.Config.Extras().Files != "" {
		if job.FilesDir, err = a.makeRunDir(check.Config, false); err == nil {
			defer a.removeWorkDir(job.FilesDir)
			err = a.files.ProvideFiles(ctx, check, job.FilesDir)
		}
	}
	if err != nil {
		return 1, "check could not start: " + oneLine(err.Error())
	}
	for _, secret := range a.files.Secrets(ctx) {
		job.Mask.Add(wire.Quote(secret))
	}
	output := &tailWriter{tailBuffer{limit: checkOutputBytes}}
	stdout, stderr := job.Mask.Writer(output), job.Mask.Writer(output)
	job.Stdout, job.Stderr, job.Started = stdout, stderr, a.rememberProcess
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	exit := a.Hooks.Run(limited, job)
	_, _ = stdout.Close(), stderr.Close() // writing to a buffer cannot fail
	if exit.Code == 0 {
		return 0, ""
	}
	failure = fmt.Sprintf("check failed with exit code %d", exit.Code)
	if errors.Is(limited.Err(), context.DeadlineExceeded) {
		failure = fmt.Sprintf("check did not end within %.0f seconds", limit.Seconds())
	}
	said := strings.Replace(output.String(), wire.CutNotice, "...", 1) + " " + fmt.Sprintf("%.*s", checkOutputBytes, job.Mask.Text(exit.Reason))
	return exit.Code, strings.TrimSuffix(failure+": "+oneLine(said), ": ")
}

type tailWriter struct{ tailBuffer }

func (w *tailWriter) Write(data []byte) (int, error) {
	w.add(data)
	return len(data), nil
}
