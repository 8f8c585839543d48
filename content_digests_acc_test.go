//go:build acceptance

package main

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

var anyDigest = regexp.MustCompile(`[0-9a-f]{64}`)

// The only digests in these configurations, but for that of the one source, depend on the content.
func expectNoDigestBut(t *testing.T, printed, allowed string) {
	t.Helper()
	if anyDigest.MatchString(strings.ReplaceAll(printed, allowed, "")) || strings.Contains(printed, "hunter") {
		t.Fatalf("a content can be guessed from:\n%s", printed)
	}
}

func TestAccNoPlanPrintsADigestOfContent(t *testing.T) {
	t.Parallel()
	const pageDigest = "3660315a9af3df255d8f19ab077e4797822b41488a0e2a04bc6af71213c23274"
	project := acctest.NewProject(t)
	node, w := project.NewNode("web"), project.Workspace()
	w.WriteFile("dist/page", "page")
	write := func(password string) {
		w.Write(fmt.Sprintf(`
locals {
  server = %q
  files = {
    "app"       = { source = "dist" }
    "app/token" = { content = sensitive(%[2]q) }
    "key"       = { content_base64 = sensitive(base64encode(%[2]q)) }
  }
}
resource "heat_software_config" "app" {
  name  = "app"
  files = local.files
}
data "heat_software_config" "app" { id = heat_software_config.app.id }
resource "heat_software_deployment" "inline" {
  name      = "inline"
  server_id = local.server
  files     = local.files
  wait      = false
}
resource "heat_software_deployment" "of_config" {
  name      = "of-config"
  server_id = local.server
  config_id = heat_software_config.app.id
  wait      = false
}
resource "heat_software_deployment_group" "inline" {
  name    = "group"
  servers = { web = local.server }
  files   = local.files
  wait    = false
}`, node.ID, password))
	}
	write("hunter2")
	created := w.Apply()
	acctest.Contains(t, created, `"app/page" = "`+pageDigest)
	expectNoDigestBut(t, created, pageDigest)
	w.PlanIsEmpty()

	t.Log("a state as 0.3.0 wrote it")
	w.WriteFile("terraform.tfstate", withDigestsOfContent(t, w))
	w.PlanIsEmpty()
	expectNoDigestBut(t, w.Run(0, "plan", "-refresh-only"), pageDigest)
	write("hunter3")
	changed := w.Apply()
	acctest.Contains(t, changed, "1 added, 3 changed, 1 destroyed")
	expectNoDigestBut(t, changed, pageDigest)
	expectNoDigestBut(t, w.Run(0, "show"), pageDigest)
	expectNoDigestBut(t, w.Destroy(), pageDigest)
}

// withDigestsOfContent returns the state with every digest in the attributes that a plan prints, and no sensitive one.
func withDigestsOfContent(t *testing.T, w *acctest.Workspace) string {
	var state map[string]any
	acctest.Must(t, json.Unmarshal([]byte(w.Run(0, "state", "pull")), &state))
	all := json.RawMessage(w.Attr("data.heat_software_config.app", "file_digests"))
	for _, resource := range state["resources"].([]any) {
		instance := resource.(map[string]any)["instances"].([]any)[0].(map[string]any)
		attributes := instance["attributes"].(map[string]any)
		if attributes["sensitive_files_sha256"] == nil {
			continue
		}
		attributes["files_sha256"], attributes["file_digests"] = attributes["sensitive_files_sha256"], all
		delete(attributes, "sensitive_files_sha256")
		instance["sensitive_attributes"] = slices.DeleteFunc(instance["sensitive_attributes"].([]any), func(at any) bool {
			return strings.Contains(fmt.Sprint(at), "sensitive_files_sha256")
		})
	}
	encoded, err := json.Marshal(state)
	acctest.Must(t, err)
	return string(encoded)
}
