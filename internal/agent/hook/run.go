package hook

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// RebootCode is the exit code by which a job asks for a reboot, and to be run again after it.
const RebootCode = 194

// The codes that a shell would give.
const (
	codeFailed     = 1
	codeCannotRun  = 126
	codeNotFound   = 127
	codeSignalBase = 128
)

// Run runs the job with the hook that its group names. If ctx ends first, the job's processes get TERM,
// then KILL, and the code is not 0.
func Run(ctx context.Context, job Job) Exit {
	if job.Stdout == nil {
		job.Stdout = io.Discard
	}
	if job.Stderr == nil {
		job.Stderr = io.Discard
	}
	var err error
	if job.WorkDir, err = filepath.Abs(job.WorkDir); err != nil {
		return failed(err)
	}
	if job.CacheDir, err = filepath.Abs(job.CacheDir); err != nil {
		return failed(err)
	}
	// The plan refuses these in a new config. One from Heat, or one that exists already, must still run its DELETE.
	if err := hookspec.CheckUnread(job.Config); err != nil {
		job.note("warning: %v", err)
	}
	return dispatch(ctx, job)
}

func dispatch(ctx context.Context, job Job) Exit {
	switch job.Config.Group {
	case wire.GroupScript:
		return runScript(ctx, job)
	case wire.GroupPuppet:
		return runPuppet(ctx, job)
	case wire.GroupAnsible:
		return runAnsible(ctx, job)
	case wire.GroupJSONFile:
		return writeJSONFiles(ctx, job)
	case wire.GroupComponent:
		return runComponent(ctx, job)
	default:
		return runInstalledHook(ctx, job)
	}
}

func runComponent(ctx context.Context, job Job) Exit {
	action := job.Config.InputText(wire.InputAction)
	selected, found, err := hookspec.SelectComponent(job.Config, action)
	if err != nil {
		return failed(err)
	}
	if !found {
		job.note("the component has no config for %s", action)
		return Exit{}
	}
	job.Config = selected
	return dispatch(ctx, job)
}

// note tells the user something between the lines that the job's tools print.
func (j Job) note(format string, args ...any) {
	_, _ = fmt.Fprintf(j.Stderr, "heat-agent: "+format+"\n", args...)
}

// write makes a private file in WorkDir and returns its path.
func (j Job) write(name string, content []byte) (string, error) {
	path := filepath.Join(j.WorkDir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o600)
}

func (j Job) writeJSON(name string, value any) (string, error) {
	content, err := wire.Marshal(value)
	if err != nil {
		return "", fmt.Errorf("writing %s: %w", name, err)
	}
	return j.write(name, content)
}

// stopped is the exit of a job whose context ended while no process was running.
var stopped = Exit{Code: codeSignalBase + int(syscall.SIGTERM)}

func failed(err error) Exit {
	return Exit{Code: codeFailed, Reason: err.Error()}
}

// failing returns the exit with one more reason to have failed.
func (e Exit) failing(reason string) Exit {
	if e.Code == 0 {
		e.Code = codeFailed
	}
	if e.Reason != "" {
		e.Reason += "\n"
	}
	e.Reason += reason
	return e
}
