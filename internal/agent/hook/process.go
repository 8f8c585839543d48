package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Command is a program to run. Its arguments are public, so they never hold an input's value.
type Command struct {
	Path string
	// Name is what the program is told that it is called, if not Path.
	Name string
	// Shown is what a Reason calls the program, if not Path.
	Shown string
	Args  []string
	Env   Environment
	// Stdin is /dev/null if nil.
	Stdin *os.File
	// Stdout and Stderr are the job's if nil.
	Stdout, Stderr io.Writer
	// OutputWait, if set, is how long the program's children may go on printing after its exit.
	OutputWait time.Duration
}

// Exec runs a command to its exit. Children that it leaves behind go on running, unless ctx ended first.
func (j Job) Exec(ctx context.Context, c Command) Exit {
	if ctx.Err() != nil {
		return Stopped
	}
	shown := cmp.Or(c.Shown, c.Path)
	name := filepath.Base(shown)
	output, err := newCapture(cmp.Or(c.Stdout, j.Stdout), cmp.Or(c.Stderr, j.Stderr))
	if err != nil {
		return Failed(fmt.Errorf("capturing the output of %s: %w", name, err))
	}
	defer output.finish()

	credential, err := j.admitUser(output)
	if err != nil {
		return Failed(fmt.Errorf("giving the run's directories to user %q: %w", j.user.Name, err))
	}
	cmd := &exec.Cmd{
		Path: c.Path, Args: append([]string{cmp.Or(c.Name, c.Path)}, c.Args...), Env: c.Env.list(), Dir: cmp.Or(j.dir, "/"),
		Stdout: output.stdout.write, Stderr: output.stderr.write,
		// A session of its own is also a process group, and has no terminal to prompt on.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Credential: credential},
	}
	if c.Stdin != nil {
		cmd.Stdin = c.Stdin
	}
	if err := cmd.Start(); err != nil {
		return j.notStarted(shown, err)
	}
	if j.Started != nil {
		j.Started(cmd.Process.Pid)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		exit := exitOf(name, err)
		if c.OutputWait > 0 {
			exit.OutputOpen = !output.awaitEnd(c.OutputWait)
		}
		return exit
	case <-ctx.Done():
		// It may have exited with 0 from a trap, or be stuck in the kernel and never exit at all.
		return Exit{Code: codeSignalBase + int(Stop(cmd.Process.Pid))}
	}
}

func (j Job) notStarted(path string, err error) Exit {
	switch {
	case errors.Is(err, syscall.E2BIG):
		return Exit{Code: codeCannotRun, Reason: "the inputs together are too large for the environment of " + path}
	case errors.Is(err, fs.ErrNotExist):
		return Exit{Code: CodeNotFound, Reason: fmt.Sprintf("%s, or the interpreter that it names, is not installed on this node", path)}
	case j.user != nil: // the kernel does not say whether the user, the directory or the program was refused
		return Exit{Code: codeCannotRun, Reason: fmt.Sprintf("starting %s as user %q in %s: %v", path, j.user.Name, j.dir, cmp.Or(errors.Unwrap(err), err))}
	default:
		return Exit{Code: codeCannotRun, Reason: fmt.Sprintf("starting %s: %v", path, cmp.Or(errors.Unwrap(err), err))}
	}
}

func exitOf(name string, waitErr error) Exit {
	if waitErr == nil {
		return Exit{}
	}
	var exit *exec.ExitError
	if !errors.As(waitErr, &exit) {
		return Failed(fmt.Errorf("waiting for %s: %w", name, waitErr))
	}
	if status, ok := exit.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		reason := fmt.Sprintf("%s was ended by %s", name, cmp.Or(unix.SignalName(status.Signal()), status.Signal().String()))
		if status.Signal() == syscall.SIGKILL {
			reason += "; the node may have run out of memory"
		}
		return Exit{Code: codeSignalBase + int(status.Signal()), Reason: reason}
	}
	return Exit{Code: exit.ExitCode()}
}

// NotInstalled is the exit of a job that needs a program which this node lacks.
func NotInstalled(program, neededBy string, env Environment) Exit {
	reason := fmt.Sprintf("%s needs %s, which is not installed on this node", neededBy, program)
	if !filepath.IsAbs(program) {
		reason += " (PATH is " + env["PATH"] + ")"
	}
	return Exit{Code: CodeNotFound, Reason: reason}
}

// Output runs a command and returns the start of what it printed, which does not go to the job's streams.
func (j Job) Output(ctx context.Context, c Command) (stdout, stderr string, exit Exit) {
	var out, errOut shortBuffer
	c.Stdout, c.Stderr = &out, &errOut
	exit = j.Exec(ctx, c)
	return string(bytes.TrimSpace(out)), string(bytes.TrimSpace(errOut)), exit
}

// shortBuffer keeps the start of what it is given.
type shortBuffer []byte

func (b *shortBuffer) Write(data []byte) (int, error) {
	const limit = 16 << 10
	*b = append(*b, data[:min(len(data), limit-len(*b))]...)
	return len(data), nil
}
