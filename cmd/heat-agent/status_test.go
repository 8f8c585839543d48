//go:build linux

package main

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestABusyAgentAnswersANewStatusURL(t *testing.T) {
	c, h := newNode(t)
	h.start()
	busy := c.script("busy", "sleep 600")
	c.publish(busy)
	await[wire.Progress](c, "progress/busy", nil)
	c.settings.StatusURL = c.url("asked")
	c.publish(busy)
	equal(t, "running", await[wire.Status](c, "asked", nil).Running, "name-busy")
}
