//go:build linux

package main

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

const (
	// asAgent makes the test binary act as heat-agent.
	asAgent = "HEAT_AGENT_TEST_MAIN"
	// patience only bounds a failing test.
	patience = time.Minute
)

func TestMain(m *testing.M) {
	if os.Getenv(asAgent) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// host is a directory that stands for one machine's disk, and the agent that runs on it.
type host struct {
	t      testing.TB
	dir    string
	binary string
	// flags come last, so they can override the standard ones.
	flags []string

	log    lockedBuffer
	agent  *exec.Cmd
	exited chan struct{}
}

func newHost(t testing.TB, config string) *host {
	binary, err := os.Executable()
	must(t, err)
	h := &host{t: t, dir: t.TempDir(), binary: binary}
	h.write("etc/heat-agent/config.json", config)
	h.write("boot-id", "first")
	must(t, os.Mkdir(h.path("memory"), 0o700))
	t.Cleanup(func() {
		if h.agent != nil {
			h.stop()
		}
		if strings.Contains(h.log.String(), "DATA RACE") || strings.Contains(h.log.String(), "temp_url_sig") {
			t.Error("the agent's log shows a data race or a signed URL")
		}
		if t.Failed() {
			t.Logf("the agent's log:\n%s", h.log.String())
		}
	})
	return h
}

func (h *host) path(name string) string { return filepath.Join(h.dir, name) }

func (h *host) write(name, content string) {
	h.t.Helper()
	must(h.t, os.MkdirAll(filepath.Dir(h.path(name)), 0o700))
	must(h.t, os.WriteFile(h.path(name), []byte(content), 0o600))
}

func (h *host) read(name string) string {
	data, _ := os.ReadFile(h.path(name))
	return string(data)
}

// command is the only way that tests start an agent. It points every path and the reboot at the host's directory.
func (h *host) command(verb string, more ...string) *exec.Cmd {
	arguments := []string{verb, "--state-dir", h.path("state")}
	if verb == "run" {
		arguments = append(arguments, "--root", h.dir, "--instance-id-file", h.path("instance-id"), "--boot-id-file", h.path("boot-id"),
			"--secret-dir", h.path("memory"), "--scan-interval", "50ms", "--reboot-command", `echo asked >> "$HOST/reboots"`)
		arguments = append(arguments, h.flags...)
	}
	command := exec.Command(h.binary, append(arguments, more...)...)
	command.Env = []string{asAgent + "=1", "HOST=" + h.dir, "PATH=" + os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0"}
	return command
}

// cli runs a command to its end, and returns what it printed and its exit code.
func (h *host) cli(verb string, more ...string) (string, int) {
	h.t.Helper()
	command := h.command(verb, more...)
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(h.t, err)
	}
	if verb == "run" {
		_, _ = h.log.Write(output)
	}
	return string(output), command.ProcessState.ExitCode()
}

// once runs what is pending, and expects that to go well.
func (h *host) once() {
	h.t.Helper()
	if _, code := h.cli("run", "--once"); code != 0 {
		h.t.Fatalf("run --once exited with %d", code)
	}
}

func (h *host) start() *host {
	h.t.Helper()
	agent, exited := h.command("run"), make(chan struct{})
	agent.Stdout, agent.Stderr = &h.log, &h.log
	must(h.t, agent.Start())
	go func() {
		_ = agent.Wait()
		close(exited)
	}()
	h.agent, h.exited = agent, exited
	return h
}

func (h *host) stop() { h.signal(syscall.SIGTERM) }
func (h *host) kill() { h.signal(syscall.SIGKILL) }

func (h *host) signal(signal syscall.Signal) {
	_ = h.agent.Process.Signal(signal)
	select {
	case <-h.exited:
	case <-time.After(patience):
		_ = h.agent.Process.Kill()
		h.t.Errorf("the agent did not end on %v", signal)
	}
	h.agent = nil
}

func (h *host) awaitFile(name string) {
	h.t.Helper()
	eventually(h.t, "the file "+name, func() bool { return h.read(name) != "" })
}

func (h *host) awaitStatus(text string) {
	h.t.Helper()
	eventually(h.t, "`heat-agent status` to say "+text, func() bool {
		status, _ := h.cli("status")
		return strings.Contains(status, text)
	})
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for began := time.Now(); !done(); time.Sleep(min(5*time.Millisecond+time.Since(began)/10, 500*time.Millisecond)) {
		if time.Since(began) > patience {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %#v, want %#v", what, got, want)
	}
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.2000s", part, text)
		}
	}
}
