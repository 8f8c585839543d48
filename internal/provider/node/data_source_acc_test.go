//go:build acceptance

package node_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccNodeDataSourceShowsWhatTheAgentReports(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	maker, reader := project.Workspace(), project.Workspace()
	maker.Write(`
resource "heat_node" "web" { name = "web" }
resource "heat_software_config" "idle" {
  name   = "idle"
  group  = "script"
  config = "#!/bin/sh\ntrue"
}
resource "heat_software_deployment" "pending" {
  for_each  = toset(["20-second", "10-first"])
  name      = each.key
  server_id = heat_node.web.id
  config_id = heat_software_config.idle.id
  wait      = false
}`)
	maker.Apply()
	const byName, byID = "data.heat_node.by_name", "data.heat_node.by_id"
	id := maker.Attr("heat_node.web", "id")
	reader.Write(`data "heat_node" "by_name" { name = "web" }`, fmt.Sprintf(`data "heat_node" "by_id" { id = %q }`, id))
	reader.Apply()
	reader.Expect(byName, "id", id)
	reader.Expect(byID, "name", "web")
	reader.Expect(byName, "pending_runs", `["10-first","20-second"]`)
	acctest.Contains(t, wire.Text(reader.State()[byName].Attributes), `"last_report":null`, `"agent_version":null`)

	booted := time.Now().Truncate(time.Second)
	acctest.StartAgent(t, maker.Attr("heat_node.web", "agent_config"), "i-1")
	acctest.Eventually(t, "no run is pending", func() bool {
		maker.Apply("-refresh-only")
		reader.Apply()
		return reader.Attr(byID, "pending_runs") == "[]"
	})
	hostname, err := os.Hostname()
	acctest.Must(t, err)
	binary, err := os.ReadFile(acctest.Binary(t, "heat-agent"))
	acctest.Must(t, err)
	reader.Expect(byID, "hostname", hostname)
	reader.Expect(byID, "instance_id", "i-1")
	reader.Expect(byID, "agent_sha256", fmt.Sprintf("%x", sha256.Sum256(binary)))
	if reported, err := time.Parse(time.RFC3339, reader.Attr(byID, "last_report")); err != nil || reported.Before(booted) {
		t.Errorf("last_report is %v (%v), but the agent started at %v", reported, err, booted)
	}
	if version := reader.Attr(byID, "agent_version"); !strings.Contains(version, ".") || reader.Attr(byID, "key_fingerprint") == "" {
		t.Errorf("the version or the key is missing: %s", reader.State()[byID].Attributes)
	}
	acctest.Lacks(t, string(reader.State()[byID].Attributes), acctest.Signature())

	reader.Write(`data "heat_node" "absent" { name = "db" }`)
	reader.PlanFails(`the project has no node "db"`)
}

func TestAccEitherOrArgumentsNameBothChoices(t *testing.T) {
	t.Parallel()
	w := acctest.NewWorkspace(t)
	w.Write(`
resource "heat_node" "neither" {}
data "heat_node" "neither" {}
resource "heat_node" "both" {
  name        = "a"
  name_prefix = "b"
}`)
	acctest.Contains(t, w.Run(1, "validate"), "Give name or name_prefix.", "Give id or name.", "Give name or name_prefix, not both.")
}
