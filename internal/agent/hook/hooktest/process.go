package hooktest

import (
	"context"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/proc"
)

// Eventually waits for done, and fails the test after two minutes.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// PIDIn waits for a process to write its id to a file.
func PIDIn(t testing.TB, path string) (pid int) {
	t.Helper()
	Eventually(t, path, func() bool {
		content, _ := os.ReadFile(path)
		pid, _ = strconv.Atoi(strings.TrimSpace(string(content)))
		return pid > 0
	})
	return pid
}

// Alive reports whether a process exists and has not exited.
func Alive(pid int) bool {
	if processes := proc.All(); len(processes) > 0 {
		_, running := processes[pid]
		return running
	}
	return syscall.Kill(pid, 0) == nil
}

// CancelOnceStarted runs the job until a process writes its id to pidFile, cancels it, and checks that the process is gone.
func CancelOnceStarted(t *testing.T, hooks hook.Table, job hook.Job, pidFile string) Outcome {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan Outcome, 1)
	go func() { ended <- Run(ctx, hooks, job) }()
	Eventually(t, pidFile, func() bool { return Exists(pidFile) || len(ended) > 0 })
	if len(ended) > 0 {
		t.Fatalf("the job ended by itself: %+v", <-ended)
	}
	pid := PIDIn(t, pidFile)
	cancel()
	result := <-ended
	if Alive(pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		t.Errorf("process %d outlived the cancelled job", pid)
	}
	if result.Code == 0 {
		t.Error("a cancelled job reported success")
	}
	return result
}
