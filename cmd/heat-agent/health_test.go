//go:build linux

package main

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestARunSucceedsOnlyOnceItsCheckPasses(t *testing.T) {
	c, h := newNode(t)
	h.start()
	extras := wire.Extras{Check: `sh "$heat_files_path/health.sh"`, HealthySeconds: 600}
	shipped := map[string]string{"health.sh": `echo >> "$HOST/tries"; [ "$(wc -l < "$HOST/tries")" -ge 2 ]`}
	for _, deployment := range []string{"app", ""} {
		h.write("tries", "")
		c.succeed(c.shipping(c.script("run-"+deployment, "true"), deployment, extras, shipped))
		equal(t, "tries", h.read("tries"), "\n\n")
	}
}

func TestACheckThatNeverPassesFailsTheRunWithItsLastOutput(t *testing.T) {
	c, h, _ := newSecretNode(t)
	extras := wire.Extras{Check: `echo >> "$HOST/tries"; echo "refused: $(cat "$HOST/url") [$password]"; exit 7`, HealthySeconds: 5}
	run := c.shipping(c.script("a", `echo "db:$password" > "$HOST/url"`), "app", extras, nil)
	c.publish(c.sealed(run, "password", "plum-7731"))
	result := c.result("a")
	equal(t, "exit code", result.ExitCode, 1)
	equal(t, "reason", result.Reason, "the check did not pass within the healthy_timeout of 5s")
	contains(t, result.Stderr, "heat-agent: check failed with exit code 7\nrefused: db:*** []\n")

	h.write("tries", "")
	c.publish(c.shipping(c.script("broken", "exit 3"), "app", extras, nil))
	equal(t, "exit code of a failed script", c.result("broken").ExitCode, 3)
	c.succeed(c.shipping(c.script("delete", "true", wire.TextInput(wire.InputAction, wire.ActionDelete)), "app", extras, nil))
	equal(t, "tries after a failed script and in DELETE", h.read("tries"), "")
}
