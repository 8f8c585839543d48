//go:build linux

package agent

import (
	"context"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
)

// runWithFiles installs a job's files, runs its hook, and notes how that has left them. cause is why ctx cut it short, if it did.
func (a *agent) runWithFiles(ctx context.Context, job hook.Job, resumed bool) (exit hook.Exit, cause error) {
	var dirs []string
	defer func() {
		for _, dir := range dirs {
			a.removeWorkDir(dir)
		}
	}()
	run := install.Run{
		Config: job.Config, Resumed: resumed, Check: checkOf(job), Client: a.client,
		IsSecret: func(input string) bool { return slices.Contains(job.Secrets, input) },
		Note:     func(text string) { _, _ = fmt.Fprintln(job.Stderr, "heat-agent:", text) },
		MakeDir: func(inMemory bool) (string, error) {
			dir, err := a.makeRunDir(job.Config, inMemory)
			if err == nil {
				dirs = append(dirs, dir)
			}
			return dir, err
		},
	}
	var err error
	if job.FilesDir, err = a.files.Begin(ctx, run); err != nil {
		exit = hook.Failed(err)
	} else {
		exit = a.Hooks.Run(ctx, job)
	}
	cause = context.Cause(ctx)
	if err := a.files.End(ctx, run, cause == nil && succeeded(job, exit)); err != nil {
		return exit.Failing(err.Error()), context.Cause(ctx)
	}
	return exit, cause
}

// succeeded reports whether a job's result will count as a success.
func succeeded(job hook.Job, exit hook.Exit) bool {
	outputs, refusals := screenOutputs(job, exit.Outputs)
	for _, declared := range job.Config.Outputs {
		if declared.ErrorOutput && outputs[declared.Name] != nil {
			return false
		}
	}
	return exit.Code == 0 && exit.Reason == "" && len(refusals) == 0
}
