package hook_test

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type object = map[string]any

var hooks = hook.Table{wire.GroupScript: hook.Script, wire.GroupAnsible: hook.Ansible, wire.GroupJSONFile: hook.JSONFile}

func TestMissingToolsAreNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "ansible", "- hosts: all", nil)).Want(t, 127, "needs ansible-playbook")
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "pupet", "", nil)).Want(t, 127, `no hook for group "pupet"`, `did you mean "puppet"?`)
}

func TestComponentPicksTheConfigForTheAction(t *testing.T) {
	config := object{"configs": []object{
		{"actions": []string{"CREATE", "UPDATE"}, "tool": "script", "config": `printf "set up $name" >"$heat_outputs_path.did"`},
		{"actions": []string{"DELETE"}, "tool": "no-such-tool", "config": object{}},
	}}
	run := func(action string) hooktest.Outcome {
		return hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "component", config, object{wire.InputAction: action, "name": "db"}, "did"))
	}
	run("UPDATE").Want(t, 0).WantOutput(t, "did", "set up db")
	run("DELETE").Want(t, 127, `"no-such-tool"`)
	if got := run("SUSPEND").Want(t, 0); len(got.Outputs) > 0 || !strings.Contains(got.Stderr, "no config for SUSPEND") {
		t.Errorf("got %+v", got)
	}
}

func TestJSONFile(t *testing.T) {
	dir := t.TempDir()
	hooktest.WriteFile(t, dir+"/old.json", "old", 0o640)
	if err := os.Symlink("old.json", dir+"/link.json"); err != nil {
		t.Fatal(err)
	}
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "json-file", object{
		dir + "/new/a.json": json.RawMessage(`{"z": 12345678901234567890, "a": ["<é>"]}`), dir + "/link.json": nil,
	}, nil)).Want(t, 0)
	hooktest.WantFile(t, dir+"/new/a.json", "{\n    \"a\": [\n        \"<é>\"\n    ],\n    \"z\": 12345678901234567890\n}", 0o644)
	hooktest.WantFile(t, dir+"/old.json", "null", 0o640)

	secret := hooktest.NewJob(t, "json-file", object{dir + "/secret.json": "hunter2"}, object{"password": "hunter2"})
	secret.Secrets = []string{"password"}
	hooktest.Run(t.Context(), hooks, secret).Want(t, 0)
	hooktest.WantFile(t, dir+"/secret.json", `"hunter2"`, 0o600)

	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "json-file", object{dir + "/new": 1}, nil)).Want(t, 1, dir+"/new", "not a regular file")
}

func TestJSONFileKeepsSecretsOutOfFilesThatAllCanRead(t *testing.T) {
	dir, err := os.MkdirTemp("/tmp", "heat-agent-test-") // t.TempDir is inside a private one
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	run := func(dirMode, fileMode fs.FileMode, value string) hooktest.Outcome {
		hooktest.WriteFile(t, dir+"/app.json", "old", fileMode)
		if err := os.Chmod(dir, dirMode); err != nil {
			t.Fatal(err)
		}
		job := hooktest.NewJob(t, "json-file", object{dir + "/app.json": value}, object{"password": "hunter2"})
		job.Secrets = []string{"password"}
		return hooktest.Run(t.Context(), hooks, job)
	}
	run(0o755, 0o644, "hunter2").Want(t, 1, "every user can read", `"password"`)
	hooktest.WantFile(t, dir+"/app.json", "old", 0o644)
	run(0o755, 0o644, "public").Want(t, 0)
	run(0o755, 0o640, "hunter2").Want(t, 0)
	run(0o750, 0o644, "hunter2").Want(t, 0)
}

func TestInstalledHookMayIgnoreOptionsButABuiltInOneSaysSo(t *testing.T) {
	installHook(t, "mine", "#!/bin/sh\n")
	for group, warned := range map[string]bool{"script": true, "mine": false} {
		got := hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, hooktest.NewJob(t, group, "true", nil), object{"user": "nobody"})).Want(t, 0)
		if strings.Contains(got.Stderr, `"user"`) != warned {
			t.Errorf("%s printed %q", group, got.Stderr)
		}
	}
}

func installHook(t *testing.T, name, script string) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HEAT_CONFIG_HOOKS", dir)
	hooktest.WriteFile(t, filepath.Join(dir, name), script, 0o755)
}

func TestInstalledHookGetsTheStockRequest(t *testing.T) {
	installHook(t, "my-hook_2", "#!/bin/sh\ncat >&2")
	job := hooktest.NewJob(t, "../my-hook_2!", object{"a": 1}, nil)
	job.Config.Inputs = []wire.Input{
		{Name: "port", Type: "String", Value: hooktest.Encode(t, 80)}, {Name: "size", Type: "Number"}, wire.TextInput(wire.InputSealed, "x"),
	}
	got := hooktest.Run(t.Context(), hooks, job).Want(t, 0)
	want := `{"id": "run-1", "name": "site", "group": "../my-hook_2!", "config": {"a": 1}, "outputs": [], "options": {},
		"inputs": [{"name": "port", "type": "String", "value": "80"}, {"name": "size", "type": "Number", "value": null}]}`
	if !jsonvalue.Equal(json.RawMessage(got.Stderr), json.RawMessage(want)) {
		t.Errorf("the hook read %s", got.Stderr)
	}
}

func TestInstalledHookReplies(t *testing.T) {
	for name, test := range map[string]struct {
		script, stdout, stderr, outputs, reason string
		code                                    int
	}{
		"result": {
			script: `echo log >&2; echo '{"deploy_stdout": "out", "deploy_stderr": "err", "deploy_status_code": 0, "url": [1], "other": 2}'; exit 9`,
			stdout: "out", stderr: "log\nerr", outputs: "[1]",
		},
		"failure in result":  {script: `echo '{"deploy_status_code": "3", "deploy_reason": "why"}'`, code: 3, reason: "why"},
		"reason for success": {script: `echo '{"deploy_status_code": 0, "deploy_reason": "nothing to do"}'`},
		"reason has no code": {script: `echo '{"deploy_reason": "why"}'; exit 4`, code: 4, reason: "why"},
		"result has no code": {script: `echo '{"url": "a"}'; exit 4`, code: 4, outputs: `"a"`},
		"text before result": {script: `echo pulling; echo '{"deploy_status_code": 5}'`, code: 5, stdout: "pulling\n"},
		"plain text":         {script: `echo text; echo '{"url": 1}'; exit 6`, code: 6, stdout: "text\n{\"url\": 1}\n"},
		"not an object":      {script: `echo null`, stdout: "null\n"},
		"silence":            {script: `true`},
		"killed":             {script: `echo '{"deploy_status_code": 0}'; kill -KILL $$`, code: 137, reason: "SIGKILL"},
	} {
		t.Run(name, func(t *testing.T) {
			installHook(t, "mine", "#!/bin/sh\n"+test.script)
			got := hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "mine", "", nil, "url")).Want(t, test.code, test.reason)
			if got.Code == 0 && got.Reason != "" {
				t.Errorf("the reason %q would fail the run", got.Reason)
			}
			if got.Stdout != test.stdout || got.Stderr != test.stderr || string(got.Outputs["url"]) != test.outputs || len(got.Outputs) > 1 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestInstalledHookFaults(t *testing.T) {
	installHook(t, "mine", "#!/no/such/python\n")
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "mine", "", nil)).Want(t, 127, "mine, or the interpreter")

	installHook(t, "mine", "#!/bin/sh\r\ntrue\r\n")
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "mine", "", nil)).Want(t, 127, "Windows line ends")

	installHook(t, "mine", "\ufeff#!/bin/sh\ntrue\n")
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "mine", "", nil)).Want(t, 126, "byte order mark")

	installHook(t, "mine", "#!/bin/sh\nprintf '{'; head -c 5000000 /dev/zero")
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "mine", "", nil)).Want(t, 1, "larger than 4 MiB")

	installHook(t, "mine", "#!/bin/sh\nhead -c 5000000 /dev/zero")
	if got := hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "mine", "", nil)).Want(t, 0); len(got.Stdout) != 5000000 {
		t.Errorf("%d bytes of plain text came through", len(got.Stdout))
	}

	pidFile := filepath.Join(t.TempDir(), "pid")
	installHook(t, "mine", fmt.Sprintf("#!/bin/sh\necho '{\"deploy_status_code\": 0}'; echo $$ >'%s'; exec sleep 600", pidFile))
	hooktest.CancelOnceStarted(t, hooks, hooktest.NewJob(t, "mine", "", nil), pidFile)
}

func TestInstalledHookResultCountsAfterAnyAmountOfText(t *testing.T) {
	for _, size := range []int{hook.MaxReplyBytes - 10, hook.MaxReplyBytes + 2, 2*hook.MaxReplyBytes + 2} {
		for _, text := range []string{"yes | head -c %d", "head -c $((%d - 1)) /dev/zero; echo"} {
			installHook(t, "mine", "#!/bin/sh\n"+fmt.Sprintf(text, size)+`; echo '{"deploy_status_code": 5, "url": "a"}'`)
			got := hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "mine", "", nil, "url")).Want(t, 5)
			if got.WantOutput(t, "url", "a"); len(got.Stdout) != size {
				t.Errorf("%d of %d bytes of text came through", len(got.Stdout), size)
			}
		}
	}
	installHook(t, "mine", "#!/bin/sh\necho pulling; printf '{'; head -c 5000000 /dev/zero")
	hooktest.Run(t.Context(), hooks, hooktest.NewJob(t, "mine", "", nil)).Want(t, 1, "larger than 4 MiB")
}

func TestOptionsCannotPutASecretOnACommandLine(t *testing.T) {
	job := hooktest.NewJob(t, "ansible", "- hosts: all", object{"password": "hunter2"})
	job.Secrets = []string{"password"}
	hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, job, object{"tags": object{"get_input": "password"}})).Want(t, 1, `options.tags cannot take the secret input "password"`)
	hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, job, object{"tags": object{"get_input": "other"}})).Want(t, 1, `needs the input "other"`)

	// The provider keeps the unresolved config in an option of its own.
	job.Config.Config = hooktest.Encode(t, "")
	hooktest.Run(t.Context(), hooks, hooktest.WithOptions(t, job, object{"not_for_the_hook": object{"get_input": "password"}})).Want(t, 0)
}
