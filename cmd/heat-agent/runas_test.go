//go:build linux

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func asNobody(t *testing.T, run wire.Config) wire.Config {
	hooktest.AdmitOtherUsers(t)
	run.Options = map[string]json.RawMessage{wire.OptionExtras: wire.Encode(wire.Extras{RunAs: "nobody", AnyOutputs: true})}
	return run
}

func TestAnotherUserGetsSecretsThatNoThirdCanRead(t *testing.T) {
	c, h, memory := newSecretNode(t)
	must(t, os.Chmod(memory, 0o711))
	h.write("kept/file", "root's")
	run := asNobody(t, c.script("held", `
		printf %s "$password" >"$heat_outputs_path.x"
		dir=$(dirname "$heat_outputs_path")
		ln -s `+h.path("kept")+` "$dir/link"
		mv "$dir" "$dir.moved" 2>/dev/null || echo "$(id -un) ${#password} $$ $dir"
		sleep 600`))
	c.publish(c.sealed(run, "password", secret))
	seen := strings.Fields(await(c, "progress/held", func(p wire.Progress) bool { return strings.HasSuffix(p.Tail, "\n") }).Tail)
	equal(t, "the user and the secret's length", seen[0]+" "+seen[1], "nobody 30")
	contains(t, seen[3], memory)

	third := exec.Command("cat", seen[3]+"/output.x")
	third.Env, third.Dir, third.SysProcAttr = []string{"LC_ALL=C"}, "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 1, Gid: 1}}
	printed, _ := third.CombinedOutput()
	contains(t, string(printed), "Permission denied")

	h.awaitFile("state/process.json")
	h.kill()
	h.once()
	equal(t, "outcome", c.result("held").Outcome, wire.Interrupted)
	pid, err := strconv.Atoi(seen[2])
	must(t, err)
	equal(t, "the script still runs", hooktest.Alive(pid), false)
	equal(t, "its directory is left", hooktest.Exists(filepath.Dir(seen[3])), false)
	equal(t, "what its link led to", h.read("kept/file"), "root's")
}

func TestAnotherUserGetsTheMachinesVariablesAndWritesOutputs(t *testing.T) {
	c := newChannel(t)
	h := newHost(t, `{"os-collect-config": {"request": {"metadata_url": "`+c.url("document")+`"}}, "heat-agent": {"environment": {"A": "node"}}}`)
	h.write("etc/environment", "A=file\nB=file\nPATH=/opt/bin:$PATH\n")
	c.publish(asNobody(t, c.script("step", `
		echo "$A $B [$HOST] ${PATH%%:/usr/local/bin*}"
		printf %s "$heat_outputs_path" >"$heat_outputs_path.$(id -un)"`)))
	h.once()
	result := c.result("step")
	equal(t, "variables", result.Stdout, "node file [] /opt/bin:/usr/local/sbin\n")
	path := wire.Text(result.Outputs["nobody"])
	contains(t, path, "/run/output")
	equal(t, "its directory is left", hooktest.Exists(filepath.Dir(filepath.Dir(path))), false)
}
