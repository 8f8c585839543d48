//go:build linux

package main

import (
	"encoding/pem"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const configFile = "etc/heat-agent/config.json"

func TestOnlyTheMachinesOwnAgentRebootsByDefault(t *testing.T) {
	for arguments, want := range map[string]string{
		"--state-dir /var/lib/heat-agent":                   "reboot",
		"--state-dir /var/lib/heat-agent --reboot-command=": "",
		"--state-dir elsewhere":                             "",
		"--state-dir elsewhere --reboot-command kexec":      "kexec",
	} {
		options, _, err := parseRun(flag.NewFlagSet("run", flag.ContinueOnError), strings.Fields(arguments))
		must(t, err)
		equal(t, arguments, options.RebootCommand, want)
	}
}

func TestCommandLine(t *testing.T) {
	c, h := newNode(t)
	expect := func(wantCode int, phrase, verb string, more ...string) {
		t.Helper()
		output, code := h.cli(verb, more...)
		equal(t, "exit code of "+verb, code, wantCode)
		contains(t, output, phrase)
	}
	expect(0, "heat-agent dev", "version")
	expect(exitUsage, `unknown command "rnu"`, "rnu")
	expect(exitUsage, "not defined: -confg", "run", "--confg", "x")
	expect(exitUsage, `unexpected argument "x"`, "status", "x")
	expect(0, "-instance-id-file FILE", "run", "--help")
	expect(0, "heat-agent is ready", "run", "--check")
	expect(exitFailure, "no agent has used", "status")

	expect(exitFailure, "missing.json: no such file", "run", "--config", h.path("missing.json"))
	expect(exitNotRunning, "missing.json: no such file", "status")
	expect(exitFailure, "nothing has run yet", "logs")
	c.fail("document", 401)
	expect(exitFailure, "401 Unauthorized", "run", "--once")
	expect(exitFailure, "heat-agent could not poll\n", "run", "--check")
	expect(exitFailure, "collector ", "run", "--check")

	c.fail("document", 0)
	c.publish(c.script("a", "echo first; exit 4"), c.script("b", "echo second"))
	h.start().awaitFile("state/runs/b.done")
	expect(exitFailure, "another agent is using", "run")
	expect(0, "failed (exit code 4)", "status")
	expect(0, "node-1", "status")
	expect(0, "second\n", "logs")
	expect(0, "first\n", "logs", "name-a")
	expect(0, "first\n", "logs", "a")
	expect(exitFailure, "the latest are: name-b, name-a", "logs", "c")
}

func TestConfigurationIsFoundInOrder(t *testing.T) {
	_, h := newNode(t)
	places := []string{configFile, "var/lib/heat-cfntools/cfn-init-data", "var/lib/cloud/data/cfn-init-data", "etc/os-collect-config.conf"}
	for i, place := range places {
		c := newChannel(t)
		c.publish(c.counted(fmt.Sprint(i)))
		if h.write(place, c.config()); strings.HasSuffix(place, ".conf") {
			h.write(place, "[request]\nmetadata_url = "+c.url("document"))
		}
	}
	for _, place := range places {
		h.once()
		must(t, os.Remove(h.path(place)))
	}
	equal(t, "runs", h.read("ran"), "0\n1\n2\n3\n")
	output, _ := h.cli("run")
	contains(t, output, "found no configuration")
}

func TestBootMetadataIsClosedToOtherUsers(t *testing.T) {
	c, h := newNode(t)
	c.publish()
	must(t, os.Remove(h.path(configFile)))
	places := []string{"var/lib/heat-cfntools/cfn-init-data", "var/lib/cloud/data/cfn-init-data"}
	for _, place := range places {
		h.write(place, c.config())
		must(t, os.Chmod(h.path(place), 0o644))
	}
	h.once()
	for _, place := range places {
		info, err := os.Stat(h.path(place))
		must(t, err)
		equal(t, place, info.Mode().Perm(), 0o600)
	}
}

func TestThePrivateAuthorityIsTrusted(t *testing.T) {
	c, h := newNode(t)
	c.server = httptest.NewTLSServer(c)
	t.Cleanup(c.server.Close)
	c.publish(c.counted("a"))
	h.write(configFile, c.config())
	output, _ := h.cli("run", "--once")
	contains(t, output, "unknown authority")

	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.server.Certificate().Raw})
	h.write(configFile, fmt.Sprintf(`{"heat-agent": {"format": 1, "ca_pem": %q}, %s`, authority, c.config()[1:]))
	h.once()
	equal(t, "exit code", c.result("a").ExitCode, 0)
}

func TestTheLocalCollectorAndTheStockRecord(t *testing.T) {
	c, h := newNode(t)
	h.write(configFile, `{"os-collect-config": {"collectors": ["ec2", "local"]}}`)
	h.write("var/lib/heat-config/deployed/recent.json", "")
	h.write("var/run/heat-config/deployed/ancient.json", "")
	byHand := wire.Config{Group: wire.GroupScript, Config: wire.Quote(`echo by-hand >> "$HOST/ran"`)}
	zaqar := c.counted("zaqar", wire.TextInput(wire.InputSignalID, ""), wire.TextInput("deploy_queue_id", "q"))
	const data = "var/lib/os-collect-config/local-data/"
	h.write(data+"b", string(encode(t, wire.Document{Deployments: []wire.Config{byHand, zaqar}})))
	h.write(data+"a", string(encode(t, wire.Document{Deployments: []wire.Config{c.counted("recent"), c.counted("ancient"), c.counted("new")}})))
	h.write(data+".hidden", string(encode(t, wire.Document{Deployments: []wire.Config{c.counted("hidden")}})))
	h.once()
	must(t, os.RemoveAll(h.path("var/run")))
	must(t, os.RemoveAll(h.path("var/lib/heat-config")))
	h.write(data+"open", string(encode(t, wire.Document{Deployments: []wire.Config{c.counted("open")}})))
	must(t, os.Chmod(h.path(data+"open"), 0o666))
	output, _ := h.cli("run", "--once")
	contains(t, output, "writable by everyone")
	equal(t, "runs", h.read("ran"), "new\nby-hand\n")
	status, _ := h.cli("status")
	contains(t, status, "ZAQAR_SIGNAL is not supported", "run by the stock agent")
}

func TestTheAgentFollowsAChangeOfTransport(t *testing.T) {
	first, h := newNode(t)
	second := newChannel(t)
	first.put("document", []byte(second.config()))
	second.publish(second.counted("a"))
	h.start()
	second.result("a")
	h.stop()

	first.fail("document", 401)
	second.publish(second.counted("b"))
	h.once()
	equal(t, "runs", h.read("ran"), "a\nb\n")
}
