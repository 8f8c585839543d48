package hook_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestScriptGetsInputsAndGivesOutputs(t *testing.T) {
	const text = "a \"b\" $(c) `d` \\ é\n\n"
	job := hooktest.NewJob(t, "script", `
		printf %s "$text" >"$heat_outputs_path.text"
		: >"$heat_outputs_path.empty"
		echo no >"$heat_outputs_path.undeclared"
		echo "$number $flag [${nothing-unset}] $list $map $twice ${deploy_cancel_url-hidden}"
		echo warned >/dev/stderr`,
		object{
			"text": text, "number": 8080, "flag": true, "nothing": nil, "list": []any{1, "<"}, "map": object{"k": nil},
			"twice": "first", wire.InputCancelURL: "signed",
		}, "text", "empty", "unwritten")
	job.Config.Inputs = append(job.Config.Inputs, wire.TextInput("twice", "last"))

	got := hooktest.Run(t.Context(), hooks, job).Want(t, 0)
	got.WantOutput(t, "text", text)
	got.WantOutput(t, "empty", "")
	if want := `8080 true [] [1,"<"] {"k":null} last hidden` + "\n"; got.Stdout != want || got.Stderr != "warned\n" || len(got.Outputs) != 2 {
		t.Errorf("got %+v, want stdout %q", got, want)
	}
}

func TestScriptEndings(t *testing.T) {
	const largest = hook.MaxVariableBytes - len("big=") - 1
	for name, test := range map[string]struct {
		script any
		inputs object
		code   int
		reason string
	}{
		"exit code":           {script: "exit 3", code: 3},
		"reboot":              {script: "exit 194", code: hook.RebootCode},
		"no #! line":          {script: "false\nexit 0", code: 1},
		"empty #! line":       {script: "#!\nfalse\nexit 0", code: 1},
		"#! line without -e":  {script: "#!/bin/sh\nfalse\nexit 0"},
		"interpreter's flag":  {script: "#! /bin/sh  -e \nfalse\nexit 0", code: 1},
		"indented #! line":    {script: "\n  #!/bin/sh -e\nfalse\nexit 0", code: 1},
		"through env":         {script: "#!/usr/bin/env sh\nexit 4", code: 4},
		"no standard input":   {script: "read -r line || exit 5", code: 5},
		"signal":              {script: "kill -KILL $$", code: 137, reason: "SIGKILL"},
		"missing interpreter": {script: "#!/no/such/shell\n", code: 127, reason: "needs /no/such/shell"},
		"missing behind env":  {script: "#!/usr/bin/env no-such-shell\n", code: 127, reason: "needs no-such-shell"},
		"flag behind env":     {script: "#!/usr/bin/env sh -e\n", code: 127, reason: "env -S"},
		"split by env":        {script: "#!/usr/bin/env -S sh -e\nfalse\nexit 0", code: 1},
		"late #! with CR":     {script: "\n#!/bin/sh\r\nexit 6\r\n", code: 6},
		"Windows line ends":   {script: "#!/bin/sh\r\nexit 6\r\n", code: 6},
		"byte order mark":     {script: "\ufeff#!/bin/sh\nfalse\nexit 6", code: 6},
		"not text":            {script: object{}, code: 1, reason: "must be text"},
		"NUL":                 {script: "true", inputs: object{"blob": "a\x00"}, code: 1, reason: `input "blob" holds a NUL`},
		"bad name":            {script: "true", inputs: object{"a=b": ""}, code: 1, reason: `input "a=b"`},
		"largest input":       {script: "true", inputs: object{"big": strings.Repeat("x", largest)}},
		"input too large":     {script: "true", inputs: object{"big": strings.Repeat("x", largest+1)}, code: 1, reason: `input "big" takes`},
		"binary output":       {script: `printf '\377' >"$heat_outputs_path.out"`, code: 1, reason: `output "out": the file is not UTF-8`},
		"pipe as output":      {script: `mkfifo "$heat_outputs_path.out"`, code: 1, reason: "not a regular file"},
		"output too large":    {script: `yes | head -c 1000000 >"$heat_outputs_path.out"; exit 7`, code: 7, reason: "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "script", test.script, test.inputs, "out")).Want(t, test.code, test.reason)
		})
	}
}

func TestLaterWindowsLineEndsAreNamedWhereAShellReadsThem(t *testing.T) {
	const pasted = "port=80\r\ntrue\n"
	for script, warned := range map[string]bool{
		"#!/bin/sh\n" + pasted: true, "# plain\n" + pasted: true, "#!/usr/bin/env sh\n" + pasted: true,
		"#!/bin/cat\n" + pasted: false, "#!/bin/sh\ntrue\n": false,
	} {
		got := hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "script", script, nil)).Want(t, 0)
		if strings.Contains(got.Stderr, "line 2 of the script has a Windows line end") != warned || got.Reason != "" {
			t.Errorf("%q gave %+v", script, got)
		}
	}
}

func TestFailedScriptKeepsItsOutputs(t *testing.T) {
	job := hooktest.NewJob(t, "script", `printf full >"$heat_outputs_path.error"; exit 2`, nil, "error")
	hooktest.Run(t.Context(), hooks, job).Want(t, 2).WantOutput(t, "error", "full")
}

func TestScriptHasHomeAndPathUnderAService(t *testing.T) {
	t.Setenv("HOME", "")
	t.Setenv("PATH", "")
	t.Setenv("NOTIFY_SOCKET", "/run/notify")
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "script", `test -n "$HOME" && test -z "$NOTIFY_SOCKET" && env | grep -q ^PATH=/`, nil)).Want(t, 0)
}

func TestBackgroundChildOutlivesTheScript(t *testing.T) {
	dir := t.TempDir()
	// The child prints more than a pipe holds, and only after the run has ended.
	job := hooktest.NewJob(t, "script", `
		(until test -e "$dir/go"; do test -d "$dir" || exit; sleep 0.05; done
		 head -c 3000000 /dev/zero && head -c 3000000 /dev/zero >&2 && touch "$dir/done") &
		head -c 200000 /dev/zero; echo end`, object{"dir": dir})
	got := hooktest.Run(t.Context(), hooks, job).Want(t, 0)
	if len(got.Stdout) != 200004 || !strings.HasSuffix(got.Stdout, "end\n") {
		t.Errorf("captured %d bytes, want 200004", len(got.Stdout))
	}
	if err := os.WriteFile(filepath.Join(dir, "go"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	hooktest.Eventually(t, "the child to print", func() bool { return hooktest.Exists(filepath.Join(dir, "done")) })
}

func TestCancelledScriptGetsTerm(t *testing.T) {
	pidFile := filepath.Join(t.TempDir(), "pid")
	job := hooktest.NewJob(t, "script", `trap 'echo tidied; exit 0' TERM; sh -c 'echo $$ >"$file"; exec sleep 600' & wait`, object{"file": pidFile})
	var groups []int
	job.Started = func(group int) { groups = append(groups, group) }
	if got := hooktest.CancelOnceStarted(t, hooks, job, pidFile); got.Stdout != "tidied\n" || got.Code != 143 || len(groups) != 1 {
		t.Errorf("got %+v and process groups %v", got, groups)
	}
}

func TestCancelledJobDoesNotStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	job := hooktest.NewJob(t, "script", "true", nil)
	job.Started = func(int) { t.Error("a process was started") }
	hooktest.Run(ctx, hooks, job).Want(t, 143)
}
