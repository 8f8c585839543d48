package hook_test

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
)

// scriptVariable makes the test binary stand in for an agent that runs one script.
const scriptVariable = "HOOK_TEST_SCRIPT"

func TestAsAgent(t *testing.T) {
	job := hooktest.NewJob(t, "script", cmp.Or(os.Getenv(scriptVariable), "true"), nil)
	hooktest.Run(t.Context(), hooks, job).Want(t, 0)
}

func agentProcess(t *testing.T, dir, script string) *exec.Cmd {
	agent := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestAsAgent$")
	agent.Env = append(os.Environ(), scriptVariable+"="+script, "dir="+dir, "TMPDIR="+dir)
	return agent
}

func TestBackgroundChildOutlivesTheAgent(t *testing.T) {
	const printsLater = `until test -e "$dir/go"; do test -d "$dir" || exit; sleep 0.05; done
		head -c 3000000 /dev/zero && head -c 3000000 /dev/zero >&2 && touch "$dir/done"`
	for name, ending := range map[string]string{"agent exits": "", "agent is killed in mid-run": "kill -KILL $PPID"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if err := agentProcess(t, dir, "("+printsLater+") &\n"+ending).Run(); (err == nil) != (ending == "") {
				t.Fatalf("the agent ended with %v", err)
			}
			hooktest.WriteFile(t, dir+"/go", "", 0o600)
			hooktest.Eventually(t, "the child to print", func() bool { return hooktest.Exists(dir + "/done") })
		})
	}
}

func TestChildThatNeverStopsPrintingDoesNotHoldTheRun(t *testing.T) {
	pidFile := t.TempDir() + "/pid"
	job := hooktest.NewJob(t, "script", `yes & echo $! >"$file"`, object{"file": pidFile})
	exit := hooks.Run(t.Context(), job)
	child := hooktest.PIDIn(t, pidFile)
	defer func() { _ = syscall.Kill(child, syscall.SIGKILL) }()
	if exit.Code != 0 || !hooktest.Alive(child) {
		t.Errorf("got %+v, and the child lives: %v", exit, hooktest.Alive(child))
	}
}

func TestScriptThatIgnoresTermIsKilled(t *testing.T) {
	defer func(grace time.Duration) { *hook.TermGrace = grace }(*hook.TermGrace)
	*hook.TermGrace = 100 * time.Millisecond
	pidFile := t.TempDir() + "/pid"
	// The script itself goes at TERM; its child stays.
	job := hooktest.NewJob(t, "script", `sh -c 'trap "" TERM; echo $$ >"$file"; exec sleep 600' & wait`, object{"file": pidFile})
	hooktest.CancelOnceStarted(t, hooks, job, pidFile).Want(t, 137)
}

func TestInputsTooLargeTogether(t *testing.T) {
	inputs := object{}
	for i := range 64 { // Linux takes 6 MiB at most
		inputs[fmt.Sprint("input", i)] = strings.Repeat("x", 100<<10)
	}
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "script", "true", inputs)).Want(t, 126, "the inputs together are too large")
}

func TestRunsLeaveNoFilesOpen(t *testing.T) {
	count := func() int {
		hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "script", "true", nil)).Want(t, 0)
		open, err := os.ReadDir("/dev/fd")
		if err != nil {
			t.Fatal(err)
		}
		return len(open)
	}
	before := count()
	for range 20 {
		count()
	}
	hooktest.Eventually(t, "files to be closed", func() bool { return count() <= before })
}

// BenchmarkScript shows the cost of a run, and that its memory does not grow with its output.
func BenchmarkScript(b *testing.B) {
	for _, size := range []int64{0, 1 << 30} {
		script := fmt.Sprintf("head -c %d /dev/zero", size)
		b.Run(fmt.Sprintf("bytes=%d/hook", size), func(b *testing.B) {
			job := hooktest.NewJob(b, "script", script, nil)
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				hooktest.Outcome{Exit: hooks.Run(b.Context(), job)}.Want(b, 0)
			}
		})
		b.Run(fmt.Sprintf("bytes=%d/baseline-exec", size), func(b *testing.B) {
			b.SetBytes(size)
			b.ReportAllocs()
			for b.Loop() {
				shell := exec.Command("/bin/sh", "-c", script)
				shell.Stdout = io.Discard
				if err := shell.Run(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
