package hook_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
)

func runProgram(t *testing.T, args ...string) (exit hook.Exit, printed string) {
	t.Helper()
	var output strings.Builder
	job := hook.Job{Stdout: &output, Stderr: &output}
	job.Started = func(group int) { t.Cleanup(func() { _ = syscall.Kill(-group, syscall.SIGKILL) }) }
	exit, err := hook.RunProgram(t.Context(), job, "", args)
	if err != nil {
		t.Fatal(err)
	}
	return exit, output.String()
}

func TestACommandWaitsForTheEndOfItsOutput(t *testing.T) {
	defer func(wait time.Duration) { *hook.OutputWait = wait }(*hook.OutputWait)
	for script, c := range map[string]struct {
		wait time.Duration
		want string
		open bool
	}{
		"(sleep 0.2; echo late) &":            {wait: time.Minute, want: "late\n"},
		"sleep 600 >/dev/null 2>&1 &":         {wait: time.Minute},
		"echo early; sleep 600 2>/dev/null &": {wait: 50 * time.Millisecond, want: "early\n", open: true},
		"sleep 600 >/dev/null &":              {wait: 50 * time.Millisecond, open: true},
	} {
		*hook.OutputWait = c.wait
		exit, printed := runProgram(t, "sh", "-c", script)
		if exit.Code != 0 || exit.OutputOpen != c.open || printed != c.want {
			t.Errorf("%s printed %q, and ended with %+v", script, printed, exit)
		}
	}
}

func TestACommandsReasonHasOnlyItsFirstWord(t *testing.T) {
	for program, want := range map[string]string{
		"absent": `"absent"`, "mysql -phunter2": `"mysql ..."`, "/bin/mysql -phunter2": "/bin/mysql ...", "mysql -p/hunter2": "mysql ...", "A=hunter2 mysql": "sh -c",
	} {
		exit, _ := runProgram(t, program)
		if exit.Code != hook.CodeNotFound || !strings.Contains(exit.Reason, want) || strings.Contains(exit.Reason, "hunter2") {
			t.Errorf("%s ended with %+v", program, exit)
		}
	}
}
