package acctest

import (
	"bytes"
	"context"
	"os/exec"
	"strings"
	"testing"
)

// Heatctl drives the heatctl that `make build` wrote.
type Heatctl struct {
	t testing.TB
	// Dir is the working directory, which starts empty.
	Dir string
	// Env is added to the environment of each command.
	Env []string
}

// Printed is what a command wrote to each stream, and its exit code.
type Printed struct {
	Stdout, Stderr string
	Code           int
}

// Heatctl returns one that signs in to the project through OS_* variables.
func (p *Project) Heatctl() *Heatctl { return &Heatctl{t: p.t, Dir: p.t.TempDir(), Env: p.Env()} }

// Command returns a command that has not been started, for a test that gives it streams of its own.
func (h *Heatctl) Command(args ...string) *exec.Cmd {
	h.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*patience)
	h.t.Cleanup(cancel)
	command := exec.CommandContext(ctx, Binary(h.t, "heatctl"), args...)
	command.Dir, command.Env = h.Dir, append(baseEnv(), h.Env...)
	return command
}

// Start runs heatctl in the background, with both streams in one file.
func (h *Heatctl) Start(args ...string) *Process {
	h.t.Helper()
	return StartProcess(h.t, h.Command(args...))
}

// Try runs heatctl with a pipe for each stream, however it ends.
func (h *Heatctl) Try(args ...string) Printed {
	h.t.Helper()
	var stdout, stderr bytes.Buffer
	command := h.Command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	Must(h.t, command.Start())
	_ = command.Wait() // the exit code says it
	return Printed{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Run is Try that expects an exit code.
func (h *Heatctl) Run(wantCode int, args ...string) Printed {
	h.t.Helper()
	printed := h.Try(args...)
	if printed.Code != wantCode {
		h.t.Fatalf("heatctl %s exited with %d, want %d:\n%.4000s\n%.4000s", strings.Join(args, " "), printed.Code, wantCode, printed.Stdout, printed.Stderr)
	}
	return printed
}
