//go:build linux

package main

import (
	"net/http"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// oneOff returns a run that is wanted, and whose lines are.
func (c *channel) oneOff(id, script string, startBy time.Time) wire.Config {
	run := c.script(id, script, wire.TextInput(wire.InputProgressURL, c.url("progress/"+id)+wire.LinesWanted))
	run.Delivery = wire.Delivery{OneOff: true, StartBy: startBy, WantedURL: c.url("wanted/" + id)}
	c.put("wanted/"+id, []byte("{}"))
	return run
}

func TestLinesCarryOnAfterAReboot(t *testing.T) {
	c, h := newNode(t)
	c.publish(c.oneOff("kernel", `printf "attempt $deploy_attempt"; [ $deploy_attempt = 2 ] || exit 194`, time.Now().Add(time.Hour)))
	h.start().awaitFile("reboots")
	h.stop()
	equal(t, "before the reboot", await[wire.Progress](c, "progress/kernel", nil).Lines, wire.Lines{Text: "attempt 1\n"})
	h.write("boot-id", "second")
	h.once()
	equal(t, "in the result", c.result("kernel").Lines, wire.Lines{Text: "attempt 1\nattempt 2\n"})
}

func TestAOneOffThatNobodyWaitsForWritesNothing(t *testing.T) {
	c, h := newNode(t)
	c.publish(
		c.oneOff("late", `echo late >>"$HOST/ran"`, time.Now().Add(-time.Minute)),
		c.oneOff("withdrawn", `echo started >>"$HOST/ran"; exec sleep 600`, time.Now().Add(time.Hour)),
		c.counted("next"))
	h.start().awaitFile("ran")
	c.fail("wanted/withdrawn", http.StatusNotFound)
	c.result("next")
	h.stop()
	equal(t, "runs", h.read("ran"), "started\nnext\n")
	equal(t, "reports", c.count("PUT progress/late")+c.count("PUT result/late")+c.count("PUT result/withdrawn"), 0)
}
