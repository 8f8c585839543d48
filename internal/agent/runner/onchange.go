//go:build linux

package runner

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/install"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// runOnChange runs the commands that are owed, up to the first that fails. exit is that of the hook, which has succeeded.
func (r *Runner) runOnChange(ctx context.Context, job hook.Job, run install.Run, exit hook.Exit) hook.Exit {
	for _, command := range r.Files.Owed() {
		run.Note("running the on_change of " + command.Entry)
		ended := r.runCommand(ctx, job, run, command.Script)
		if ended.Code != 0 {
			exit = exit.Failing(fmt.Sprintf("the on_change of %s failed with exit code %d", command.Entry, ended.Code))
			if ended.Reason != "" {
				exit = exit.Failing(ended.Reason)
			}
			if ended.Code != hook.RebootCode { // only the hook may ask for a reboot, as it is what runs again
				exit.Code = ended.Code
			}
			return exit
		}
		if err := r.Files.Paid(run, command); err != nil {
			return exit.Failing(err.Error())
		}
	}
	return exit
}

// runCommand runs a script with the job's inputs, user and directory.
func (r *Runner) runCommand(ctx context.Context, job hook.Job, run install.Run, script string) hook.Exit {
	workDir, err := run.MakeDir(len(job.Secrets) > 0) // the hook's may be another user's by now
	if err != nil {
		return hook.Failed(err)
	}
	extras := job.Config.Extras()
	where := wire.Extras{Files: extras.Files, RunAs: extras.RunAs, WorkingDir: extras.WorkingDir}
	job.WorkDir = workDir
	job.Config.Group, job.Config.Config, job.Config.Outputs = wire.GroupScript, wire.Quote(script), nil
	job.Config.Options = map[string]json.RawMessage{wire.OptionExtras: wire.Encode(where)}
	return r.Hooks.Run(ctx, job)
}
