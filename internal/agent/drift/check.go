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
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/jobs"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/output"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	checkTimeout = time.Minute
	// checkOutputBytes is how much of the end of a failed check's output is reported.
	checkOutputBytes = 400
	withheldOutput   = "[its output is not shown, as a file with substituted secrets has changed, and they could not be masked]"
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
	checker := Checker{Files: w.Files, Jobs: w.Jobs, Hooks: w.Hooks}
	ended := checker.try(ctx, attempt{
		config: check.Config, limit: limit, outputBytes: checkOutputBytes,
		provideFiles: func(ctx context.Context, dir string) error { return w.Files.ProvideFiles(ctx, check, dir) },
	})
	said := output.OneLine(ended.said)
	if check.ShowOutput && said != "" {
		return ended.code, ended.failure + ": " + said
	}
	return ended.code, ended.failure
}

// Checker runs checks, between runs and at the end of one.
type Checker struct {
	Files *install.Installer
	Jobs  jobs.Maker
	Hooks hook.Table
}

// attempt says how to run a check once.
type attempt struct {
	config       wire.Config
	provideFiles func(ctx context.Context, dir string) error
	limit        time.Duration
	outputBytes  int
	// mask has the secrets of the deployment with the id maskedID, to hide beside those in installed files.
	mask     redact.Mask
	maskedID string
}

// ending is how an attempt ended. It is empty if the check passed.
type ending struct {
	code int
	// failure is in the agent's own words, and said is the end of what the check printed.
	failure, said string
}

func (c Checker) try(ctx context.Context, check attempt) ending {
	job, err := c.Jobs.New(check.config, 1)
	if err != nil {
		return notStarted(err)
	}
	defer c.Jobs.Release(job)
	if check.config.Extras().Files != "" {
		job.FilesDir, err = c.Jobs.Dirs.Make(check.config, false)
		if err != nil {
			return notStarted(err)
		}
		defer c.Jobs.Dirs.Remove(job.FilesDir)
		if err := check.provideFiles(ctx, job.FilesDir); err != nil {
			return notStarted(err)
		}
	}

	job.Mask.AddAll(check.mask)
	secrets, complete := c.Files.Secrets(ctx, check.maskedID)
	for _, secret := range secrets {
		job.Mask.Add(wire.Quote(secret))
	}
	limited, cancel := context.WithTimeout(ctx, check.limit)
	defer cancel()
	exit, said := c.runMasked(limited, job, check.outputBytes)
	if exit.Code == 0 {
		return ending{}
	}
	if !complete {
		said = withheldOutput
	}
	failure := fmt.Sprintf("check failed with exit code %d", exit.Code)
	if errors.Is(limited.Err(), context.DeadlineExceeded) {
		failure = fmt.Sprintf("check did not end within %.0f seconds", check.limit.Seconds())
	}
	return ending{code: exit.Code, failure: failure, said: said}
}

func notStarted(err error) ending {
	return ending{code: 1, failure: "check could not start: " + output.OneLine(err.Error())}
}

// runMasked returns the end of what the job printed, and why it failed.
func (c Checker) runMasked(ctx context.Context, job hook.Job, outputBytes int) (exit hook.Exit, said string) {
	tail := output.NewTail(outputBytes)
	stdout := job.Mask.Writer(tail)
	stderr := job.Mask.Writer(tail)
	job.Stdout, job.Stderr = stdout, stderr
	exit = c.Hooks.Run(ctx, job)
	_ = stdout.Close() // writing to a Tail cannot fail
	_ = stderr.Close()
	printed := strings.Replace(tail.String(), wire.CutNotice, "...", 1)
	reason := fmt.Sprintf("%.*s", outputBytes, job.Mask.Text(exit.Reason))
	return exit, printed + " " + reason
}
