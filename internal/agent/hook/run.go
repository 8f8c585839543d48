package hook

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"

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
	return dispatch(ctx, job)
}

func dispatch(ctx context.Context, job Job) Exit {
	switch job.Config.Group {
	case wire.GroupScript:
		return runScript(ctx, job)
	default:
		return Exit{Code: codeNotFound, Reason: fmt.Sprintf("this node has no hook for group %q", job.Config.Group)}
	}
}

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

// inputs returns the inputs that a hook passes on. Of several with one name the last wins, as in Heat's agents.
func (j Job) inputs() []wire.Input {
	seen := map[string]bool{wire.InputProgressURL: true, wire.InputCancelURL: true, wire.InputSealed: true} // the agent's own
	var inputs []wire.Input
	for _, input := range slices.Backward(j.Config.Inputs) {
		if !seen[input.Name] {
			seen[input.Name] = true
			inputs = append(inputs, input)
		}
	}
	slices.Reverse(inputs)
	return inputs
}
