package hook

import (
	"cmp"
	"context"
	"io"
	"path/filepath"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Table holds the built-in hooks by group. A component uses them for its entries, and any other group names a
// hook that is installed on the machine.
type Table map[string]func(context.Context, Job) Exit

// Run runs the job with the hook that its group names. If ctx ends first, the job's processes get TERM,
// then KILL, and the code is not 0.
func (t Table) Run(ctx context.Context, job Job) Exit {
	job.Stdout = cmp.Or(job.Stdout, io.Discard)
	job.Stderr = cmp.Or(job.Stderr, io.Discard)
	job.Config.Delivery = wire.Delivery{} // its signed URLs are for the agent alone
	var err error
	job.WorkDir, err = filepath.Abs(job.WorkDir)
	if err != nil {
		return Failed(err)
	}
	job.CacheDir, err = filepath.Abs(job.CacheDir)
	if err != nil {
		return Failed(err)
	}
	// An option that no hook reads is only a warning here: a plan refuses it in a new config, but a config from a
	// Heat template, or one that was applied earlier, must still run, for DELETE at least.
	if err := hookspec.CheckUnread(job.Config); err != nil {
		job.note("warning: %v", err)
	}
	return t.dispatch(ctx, job)
}

func (t Table) dispatch(ctx context.Context, job Job) Exit {
	if err := hookspec.CheckExtras(job.Config); err != nil {
		return Failed(err)
	}
	if job.Config.Group == wire.GroupComponent {
		return t.runComponent(ctx, job)
	}
	if run, builtIn := t[job.Config.Group]; builtIn {
		return run(ctx, job)
	}
	return runInstalledHook(ctx, job)
}

func (t Table) runComponent(ctx context.Context, job Job) Exit {
	action := job.Config.InputText(wire.InputAction)
	selected, found, err := hookspec.SelectComponent(job.Config, action)
	if err != nil {
		return Failed(err)
	}
	if !found {
		job.note("the component has no config for %s", action)
		return Exit{}
	}
	job.Config = selected
	return t.dispatch(ctx, job)
}
