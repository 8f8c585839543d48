//go:build linux

package main

import (
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestNoCheckPrintsAValueThatAnotherRunHasSubstituted(t *testing.T) {
	c, h, _ := newSecretNode(t)
	for id, deployment := range map[string]string{"kept": "app", "once": ""} {
		run := c.shipping(c.script(id, "true"), deployment, wire.Extras{}, map[string]string{h.path(id): "user = shop\ntoken = @password@;\n"})
		c.succeed(c.sealed(run, "password", "plum-"+id+"-7731"))
	}
	h.stop()
	h.start()
	const check = `echo "refused" $(sed -n 's/token = \(.*\);/\1/p' "$HOST/kept" "$HOST/once"); exit 3`
	neighbour := func(id string, extras wire.Extras) wire.Config {
		extras.Check, extras.CheckSeconds = check, 1
		return c.shipping(c.script(id, "true"), "neighbour", extras, nil)
	}
	c.succeed(neighbour("a", wire.Extras{}))
	equal(t, "drift", c.awaitDrift("neighbour", "a", "check"), "check failed with exit code 3: refused *** ***")
	c.publish(neighbour("b", wire.Extras{HealthySeconds: 3}))
	contains(t, c.result("b").Stderr, "refused *** ***")

	t.Log("once an edit has moved the value, the output stays on the machine")
	h.write("kept", "# by hand\n"+h.read("kept"))
	c.succeed(neighbour("c", wire.Extras{}))
	contains(t, c.awaitDrift("neighbour", "c", "check"), "exit code 3: [its output is not shown")
	c.publish(neighbour("d", wire.Extras{HealthySeconds: 3}))
	contains(t, c.result("d").Stderr, "[its output is not shown")

	h.stop()
	everything := files(t, h.path("state"))
	everything["status"] = strings.Join(c.writes("status"), "")
	for place, content := range everything {
		if strings.Contains(content, "plum-") || strings.Contains(content, contentDigest("plum-kept-7731")) {
			t.Errorf("%s holds a secret or its digest", place)
		}
	}
}
