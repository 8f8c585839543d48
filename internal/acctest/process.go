package acctest

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// Process is a program that runs in a process group of its own, until the test ends at the latest.
type Process struct {
	t       testing.TB
	command *exec.Cmd
	log     string
	exited  chan struct{}
	// awaited is set once the test has the program's output, and can show it itself.
	awaited atomic.Bool
}

// StartProcess starts a command and collects both of its streams. A test that fails without having waited for it shows their end.
func StartProcess(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, command: command, log: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	Must(t, err)
	command.Stdout, command.Stderr, command.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	Must(t, command.Start())
	Must(t, log.Close())
	go func() {
		_ = command.Wait()
		close(p.exited)
	}()
	t.Cleanup(p.Kill)
	t.Cleanup(p.showIfFailed)
	return p
}

func (p *Process) showIfFailed() {
	if !p.t.Failed() || p.awaited.Load() {
		return
	}
	const shownBytes = 10_000
	printed := p.Output()
	if printed != "" {
		p.t.Logf("%s printed:\n%s", p.command, printed[max(0, len(printed)-shownBytes):])
	}
}

// PID returns the process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Output returns what the program has printed so far.
func (p *Process) Output() string {
	printed, _ := os.ReadFile(p.log)
	return string(printed)
}

// Exited reports whether the program has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait returns the program's output and exit code.
func (p *Process) Wait() (printed string, code int) {
	p.t.Helper()
	return p.WaitUpTo(2 * patience)
}

// WaitUpTo is Wait for a program that is meant to be slow.
func (p *Process) WaitUpTo(limit time.Duration) (printed string, code int) {
	p.t.Helper()
	p.awaited.Store(true)
	select {
	case <-p.exited:
	case <-time.After(limit):
		p.t.Fatalf("%s did not end:\n%s", p.command, p.Output())
	}
	return p.Output(), p.command.ProcessState.ExitCode()
}

// Interrupt is Ctrl-C.
func (p *Process) Interrupt() { Must(p.t, p.command.Process.Signal(os.Interrupt)) }

// Freeze stops the program where it is, until Thaw.
func (p *Process) Freeze() { Must(p.t, p.command.Process.Signal(syscall.SIGSTOP)) }

// Thaw undoes Freeze.
func (p *Process) Thaw() { Must(p.t, p.command.Process.Signal(syscall.SIGCONT)) }

// Kill is `kill -9` of the program's process group.
func (p *Process) Kill() {
	if !p.Exited() {
		_ = syscall.Kill(-p.PID(), syscall.SIGKILL)
		<-p.exited
	}
}
