//go:build linux

package runner

import (
	"context"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/drift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/jobs"
)

// runWithFiles installs a job's files, runs its hook and each on_change, and notes how that has left them.
// cause is why ctx cut it short, if it did.
func (r *Runner) runWithFiles(ctx context.Context, job hook.Job, resumed bool, notice func(string)) (exit hook.Exit, cause error) {
	var dirs []string
	defer func() {
		for _, dir := range dirs {
			r.Jobs.Dirs.Remove(dir)
		}
	}()
	note := func(text string) { _, _ = fmt.Fprintln(job.Stderr, "heat-agent:", text) }
	run := install.Run{
		Config: job.Config, Resumed: resumed, Check: drift.CheckOf(job), Client: r.Client, Poll: r.Outlook,
		IsSecret: func(input string) bool { return slices.Contains(job.Secrets, input) },
		Note:     note,
		Notice: func(text string) {
			note(text)
			notice(job.Mask.Text(text))
		},
		MakeDir: func(inMemory bool) (string, error) {
			dir, err := r.Jobs.Dirs.Make(job.Config, inMemory)
			if err == nil {
				dirs = append(dirs, dir)
			}
			return dir, err
		},
	}
	r.noticeChangedSecrets(job, run.Notice)
	var err error
	job.FilesDir, err = r.Files.Begin(ctx, run)
	if err != nil {
		exit = hook.Failed(err)
	} else {
		exit = r.Hooks.Run(ctx, job)
	}
	if ctx.Err() == nil && jobs.Succeeded(job, exit) {
		exit = r.runOnChange(ctx, job, run, exit)
	}
	exit = r.awaitHealthy(ctx, job, run, exit)
	cause = context.Cause(ctx)
	succeeded := cause == nil && jobs.Succeeded(job, exit)
	if err := r.Files.End(ctx, run, succeeded); err != nil {
		return exit.Failing(err.Error()), context.Cause(ctx)
	}
	return exit, cause
}
