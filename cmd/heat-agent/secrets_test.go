//go:build linux

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const secret = "correct \"horse\"\nbattery-staple"

// newSecretNode returns a started node with a directory in real memory.
func newSecretNode(t *testing.T) (c *channel, h *host, memory string) {
	c, h = newNode(t)
	memory, err := os.MkdirTemp("/dev/shm", "heat-agent-test-")
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(memory) })
	h.flags = []string{"--secret-dir", memory}
	return c, h.start(), memory
}

func (c *channel) sealed(run wire.Config, name, value string) wire.Config {
	text, err := wire.Seal(c.status().PublicKey, run, map[string]json.RawMessage{name: wire.Quote(value)})
	must(c.t, err)
	run.Inputs = append(run.Inputs, wire.TextInput(wire.InputSealed, text))
	return run
}

func TestASecretReachesTheScriptAndNothingElse(t *testing.T) {
	c, h, memory := newSecretNode(t)
	chatty := c.script("chatty", `
		echo "${#password} in $(dirname "$heat_outputs_path")"
		printf 'correct "ho'; sleep 0.1; printf 'rse"\n'
		echo "$password" >&2
		printf %s "$password" | base64
		env
		printf 'is %s' "$password" > "$heat_outputs_path.leak"`, wire.TextInput("password", "placeholder"))
	chatty.Outputs = []wire.Output{{Name: "leak"}}
	structured := c.script("structured", "")
	structured.Config = json.RawMessage(`{"get_input":"script"}`)
	c.publish(c.sealed(chatty, "password", secret), c.sealed(structured, "script", "exit 7 # battery-staple"),
		c.sealed(c.script("crash", `echo "$password" | tee "$heat_outputs_path.x"; `+hang), "password", secret))

	result := c.result("chatty")
	contains(t, result.Stdout, "30 in "+memory, "\n***\n***\n", "password=***\n", "temp_url_sig=***")
	equal(t, "stderr", result.Stderr, "***\n")
	equal(t, "outputs", len(result.Outputs), 0)
	equal(t, "exit code", result.ExitCode, 1)
	contains(t, result.Reason, `output "leak" was not sent`, `secret input "password"`)
	equal(t, "exit code of the resolved config", c.result("structured").ExitCode, 7)
	await(c, "progress/crash", func(p wire.Progress) bool { return p.Tail == "***\nhalfway\n" })

	h.kill()
	equal(t, "the crash left files", len(files(t, memory)) > 0, true)
	h.once()
	equal(t, "files in memory", len(files(t, memory)), 0)
	everything := files(t, h.dir)
	everything["log"] = h.log.String()
	for _, request := range c.seen() {
		everything[request] = strings.Join(c.writes(strings.Fields(request)[1]), "")
	}
	for place, content := range everything {
		for _, part := range []string{"battery-staple", "horse", base64.StdEncoding.EncodeToString([]byte(secret))} {
			if strings.Contains(content, part) {
				t.Errorf("%s holds %q", place, part)
			}
		}
		if info, err := os.Stat(place); err == nil && strings.HasPrefix(place, h.path("state")) && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v", place, info.Mode())
		}
	}
}

func TestOutputsArriveAsWrittenOrNotAtAll(t *testing.T) {
	c, _, _ := newSecretNode(t)
	const database = `{"password":"plum-7731","port":5432,"user":"admin"}`
	run := func(id, script string) wire.Result {
		config := c.script(id, script)
		config.Outputs = []wire.Output{{Name: "url"}, {Name: "kept"}, {Name: "problem", ErrorOutput: true}}
		config.Options = map[string]json.RawMessage{wire.OptionSensitiveOutputs: encode(t, []string{"kept"})}
		sealed, err := wire.Seal(c.status().PublicKey, config, map[string]json.RawMessage{"db": json.RawMessage(database)})
		must(t, err)
		config.Inputs = append(config.Inputs, wire.TextInput(wire.InputSealed, sealed))
		c.publish(config)
		return c.result(id)
	}
	const url = `printf 'https://web/admin?db=host:5432' >"$heat_outputs_path.url"; `
	result := run("good", url+`printf %s "$db" >"$heat_outputs_path.kept"`)
	equal(t, "exit code", result.ExitCode, 0)
	equal(t, "plain output", wire.Text(result.Outputs["url"]), "https://web/admin?db=host:5432")
	equal(t, "sensitive output", wire.Text(result.Outputs["kept"]), database)

	result = run("error", url+`echo cannot use plum-7731 >"$heat_outputs_path.problem"; exit 3`)
	equal(t, "exit code", result.ExitCode, 3)
	equal(t, "outputs that passed", len(result.Outputs), 1)
	contains(t, result.Reason, `output "problem" was not sent`, `secret input "db"`)
	equal(t, "the result has the value", strings.Contains(c.writes("result/error")[0], "plum"), false)

	result = run("credential", `printf %s "$deploy_signal_id" >"$heat_outputs_path.url"`)
	equal(t, "exit code", result.ExitCode, 1)
	equal(t, "outputs that passed", len(result.Outputs), 0)
	contains(t, result.Reason, "the credential with which this run reports")
}

func TestSecretsThatCannotBeUsedSafelyFailTheRun(t *testing.T) {
	c, h, _ := newSecretNode(t)
	pasted := c.counted("pasted", c.sealed(c.counted("other"), "password", secret).Inputs[5])
	c.publish(pasted)
	contains(t, c.result("pasted").Reason, "another key or for another run")
	h.stop()

	h.flags = []string{"--secret-dir", h.path("missing")}
	c.publish(c.sealed(c.counted("homeless"), "password", secret))
	h.once()
	contains(t, c.result("homeless").Reason, "needs a writable tmpfs")
	equal(t, "runs", h.read("ran"), "")
}

func TestACheckOfADeploymentWithSecretsReportsOnlyItsExitCode(t *testing.T) {
	c, h, _ := newSecretNode(t)
	run := c.script("a", `echo "postgres://app:$password@db" > "$HOST/url"`)
	run = c.shipping(run, "app", wire.Extras{Check: `cat "$HOST/url"; exit 3`, CheckSeconds: 1}, nil)
	c.succeed(c.sealed(run, "password", "plum-7731"))
	equal(t, "drift", c.awaitDrift("app", "a", "check"), "check failed with exit code 3")
	h.stop()
	for place, content := range files(t, h.path("state")) {
		if strings.Contains(content, "plum-7731") {
			t.Errorf("%s holds the secret", place)
		}
	}
}

func TestASecretWithColoursInsideStaysOnTheMachine(t *testing.T) {
	c, h, _ := newSecretNode(t)
	const colour = `echo "db=$pw" | grep --color=always pass`
	printing := c.script("printing", colour+` >&2; `+colour+` > "$heat_outputs_path.line"; exit 1`)
	printing.Outputs = []wire.Output{{Name: "line"}}
	waiting := c.script("waiting", colour+"; sleep 600", wire.TextInput(wire.InputProgressURL, c.url("progress/waiting")+wire.LinesWanted))
	c.publish(c.sealed(printing, "pw", "plum-pass-7731"), c.sealed(waiting, "pw", "plum-pass-7731"))

	result := c.result("printing")
	equal(t, "stderr", result.Stderr, "db=***\n")
	equal(t, "outputs", len(result.Outputs), 0)
	contains(t, result.Reason, `output "line" was not sent`, `secret input "pw"`)
	await(c, "progress/waiting", func(p wire.Progress) bool { return p.Tail == "db=***\n" && p.Lines.Text == p.Tail })
	h.stop()
	for place, content := range files(t, h.path("state")) {
		if strings.Contains(content, "plum-") {
			t.Errorf("%s holds a part of the secret", place)
		}
	}
}

func TestASecretThatDiffersUnderTheSameVersionGivesANotice(t *testing.T) {
	c, h, _ := newSecretNode(t)
	for i, step := range []struct {
		deployment, version, password string
		warns                         bool
	}{
		{"app", "1", "plum-7731", false},
		{"app", "1", "plum-7731", false},
		{"other", "1", "pear-1200", false},
		{"app", "1", "pear-1200", true},
		{"app", "1", "pear-1200", false},
		{"app", "2", "plum-7731", false},
	} {
		run := c.script(fmt.Sprint(i), "true")
		run.Delivery = wire.Delivery{DeploymentID: step.deployment, SecretsVersion: step.version}
		notices := strings.Join(c.succeed(c.sealed(run, "password", step.password)).Notices, "\n")
		equal(t, fmt.Sprintf("step %d warns", i), strings.Contains(notices, `The secret input "password" differs`), step.warns)
		h.stop()
		h.start()
	}
	stored := h.read("state/secrets.json")
	if stored == "" || strings.Contains(stored, "plum") || strings.Contains(stored, contentDigest("plum-7731")) {
		t.Errorf("the agent keeps %q", stored)
	}
}
