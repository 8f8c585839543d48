//go:build linux

package drift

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
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/output"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	checkTimeout = time.Minute
	// checkOutputBytes is how much of the end of a failed check's output is reported.
	checkOutputBytes = 400
)

// describingInputs are those of Heat's own inputs that a check gets. The others belong to one run, and some are credentials.
var describingInputs = []string{wire.InputServerID, wire.InputStackID, wire.InputResourceName}

// CheckOf returns a job's check as a config that is safe to keep on disk, or nil.
func CheckOf(job hook.Job) *wire.Config {
	extras := job.Config.Extras()
	if extras.Check == "" {
		return nil
	}
	where := wire.Extras{RunAs: extras.RunAs, WorkingDir: extras.WorkingDir}
	// The files are copied for each check, so only one that shows a use for them gets them.
	startsAmongFiles := extras.WorkingDir != "" && !path.IsAbs(extras.WorkingDir)
	if startsAmongFiles || strings.Contains(extras.Check, wire.InputFilesPath) {
		where.Files = extras.Files
	}
	inputs := slices.DeleteFunc(job.Inputs(), func(input wire.Input) bool {
		return slices.Contains(job.Secrets, input.Name) || belongsToOneRun(input.Name)
	})
	return &wire.Config{
		Name: job.Config.Name, Group: wire.GroupScript, Config: wire.Quote(extras.Check), Inputs: inputs,
		Options: map[string]json.RawMessage{wire.OptionExtras: wire.Encode(where)},
	}
}

func belongsToOneRun(input string) bool {
	if slices.Contains(describingInputs, input) {
		return false
	}
	return wire.IsReservedInput(input) || input == wire.InputAttempt
}

// runCheck returns a check's exit code and, unless that is 0, a line about it.
func (w *Watcher) runCheck(ctx context.Context, check *install.Check, limit time.Duration) (code int, failure string) {
	job, err := w.Jobs.New(check.Config, 1)
	if err != nil {
		return notStarted(err)
	}
	defer w.Jobs.Release(job)
	if check.Config.Extras().Files != "" {
		job.FilesDir, err = w.Jobs.Dirs.Make(check.Config, false)
		if err != nil {
			return notStarted(err)
		}
		defer w.Jobs.Dirs.Remove(job.FilesDir)
		if err := w.Files.ProvideFiles(ctx, check, job.FilesDir); err != nil {
			return notStarted(err)
		}
	}

	for _, secret := range w.Files.Secrets(ctx) {
		job.Mask.Add(wire.Quote(secret))
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	exit, said := w.runMasked(limited, job)
	if exit.Code == 0 {
		return 0, ""
	}
	failure = fmt.Sprintf("check failed with exit code %d", exit.Code)
	if errors.Is(limited.Err(), context.DeadlineExceeded) {
		failure = fmt.Sprintf("check did not end within %.0f seconds", limit.Seconds())
	}
	if check.ShowOutput && said != "" {
		failure += ": " + said
	}
	return exit.Code, failure
}

func notStarted(err error) (code int, failure string) {
	return 1, "check could not start: " + output.OneLine(err.Error())
}

// runMasked returns, as one line, the end of what the job printed and why it failed.
func (w *Watcher) runMasked(ctx context.Context, job hook.Job) (exit hook.Exit, said string) {
	tail := output.NewTail(checkOutputBytes)
	stdout := job.Mask.Writer(tail)
	stderr := job.Mask.Writer(tail)
	job.Stdout, job.Stderr = stdout, stderr
	exit = w.Hooks.Run(ctx, job)
	_ = stdout.Close() // writing to a Tail cannot fail
	_ = stderr.Close()
	printed := strings.Replace(tail.String(), wire.CutNotice, "...", 1)
	reason := fmt.Sprintf("%.*s", checkOutputBytes, job.Mask.Text(exit.Reason))
	return exit, output.OneLine(printed + " " + reason)
}
