//go:build linux

package main

import (
	"os"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// awaitDrift waits for a deployment's drift to hold a text or, with no text, to be gone.
func (c *channel) awaitDrift(deployment, run, text string) string {
	c.t.Helper()
	return await(c, "status", func(status wire.Status) bool {
		drift, drifted := status.Drift[deployment]
		return drifted == (text != "") && drift.RunID == run && strings.Contains(drift.Text, text)
	}).Drift[deployment].Text
}

func TestDriftIsReportedUntilItIsMended(t *testing.T) {
	c, h := newNode(t)
	h.start()
	shipped := map[string]string{h.path("conf"): "shipped", h.path("edited"): "shipped"}
	const script = `echo more >> "$HOST/edited"`
	c.succeed(c.shipping(c.script("create", script), "app", wire.Extras{}, shipped))
	h.write("conf", "by hand")
	equal(t, "drift", c.awaitDrift("app", "create", "conf"), h.path("conf")+": content changed")
	h.awaitStatus("name-create: " + h.path("conf") + ": content changed")

	h.stop()
	sent := len(c.writes("status"))
	h.start()
	eventually(t, "a new status", func() bool { return len(c.writes("status")) > sent })
	contains(t, c.writes("status")[sent], "content changed")

	h.write("conf", "shipped")
	c.awaitDrift("app", "", "")
	must(t, os.Remove(h.path("conf")))
	c.awaitDrift("app", "create", "removed")
	c.settings.Deployments = []string{}
	c.publish()
	c.awaitDrift("app", "", "")
	c.settings.Deployments = []string{"app"}
	c.publish()
	c.awaitDrift("app", "create", "removed")

	c.succeed(c.shipping(c.script("update", script), "app", wire.Extras{}, shipped))
	c.awaitDrift("app", "", "")
	equal(t, "the files", h.read("conf")+h.read("edited"), "shippedshippedmore\n")
}

func TestACheckRunsBetweenRuns(t *testing.T) {
	c, h := newNode(t)
	h.start()
	const check = `echo >> checks; [ ! -e slow ] || { rm slow; echo yes > hanging; sleep 600; }; [ ! -e down ] || { echo "$service $$"; exit 3; }`
	extras := wire.Extras{Check: check, CheckSeconds: 1, WorkingDir: h.dir}
	c.succeed(c.shipping(c.script("create", "true", wire.TextInput("service", "shop")), "app", extras, nil))
	h.write("down", "")
	first := c.awaitDrift("app", "create", "check failed with exit code 3: shop ")
	h.write("slow", "")
	h.awaitFile("hanging")
	c.succeed(c.counted("beside"))

	h.stop()
	checks := len(h.read("checks"))
	h.start()
	eventually(t, "more checks", func() bool { return len(h.read("checks")) >= checks+2 })
	equal(t, "drift", c.status().Drift["app"].Text, first)
	must(t, os.Remove(h.path("down")))
	c.awaitDrift("app", "", "")
}

func TestACheckGetsTheFilesWithRelativePaths(t *testing.T) {
	c, h := newNode(t)
	h.start()
	extras := wire.Extras{Check: `sh ./health.sh "$heat_files_path/app/word"`, CheckSeconds: 1, WorkingDir: "app"}
	shipped := map[string]string{"app/health.sh": `[ ! -e "$HOST/down" ] || { cat "$1"; exit 3; }`, "app/word": "unwell"}
	c.succeed(c.shipping(c.script("create", "true"), "app", extras, shipped))
	h.stop()
	h.write("down", "")
	h.start()
	equal(t, "drift", c.awaitDrift("app", "create", "check"), "check failed with exit code 3: unwell")
	must(t, os.Remove(h.path("down")))
	c.awaitDrift("app", "", "")
}

func TestARunWaitsForACheckToEnd(t *testing.T) {
	c, h := newNode(t)
	h.start()
	const check = `[ ! -e ended ] || exit 0; trap 'sleep 2; echo yes > ended; exit' TERM; echo yes > began; sleep 600 & wait`
	c.succeed(c.shipping(c.script("create", "true"), "app", wire.Extras{Check: check, CheckSeconds: 1, WorkingDir: h.dir}, nil))
	h.awaitFile("began")
	c.succeed(c.script("next", `test -e "$HOST/ended"`))
}
