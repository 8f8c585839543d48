//go:build linux

package runner

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/drift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/jobs"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// awaitHealthy fails a run that has succeeded so far, if it has a healthy_timeout and its check does not pass within that.
func (r *Runner) awaitHealthy(ctx context.Context, job hook.Job, run install.Run, exit hook.Exit) hook.Exit {
	action := job.Config.InputText(wire.InputAction)
	stopsService := action == wire.ActionDelete || action == wire.ActionSuspend
	asked := run.Check != nil && job.Config.Extras().HealthySeconds > 0
	if !asked || stopsService || ctx.Err() != nil || !jobs.Succeeded(job, exit) {
		return exit
	}
	checker := drift.Checker{Files: r.Files, Jobs: r.Jobs, Hooks: r.Hooks}
	if err := checker.AwaitHealthy(ctx, job, run); err != nil {
		return exit.Failing(err.Error())
	}
	return exit
}
