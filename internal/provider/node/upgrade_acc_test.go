//go:build acceptance

package node_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
)

func TestAccNodeUpgradesItsAgent(t *testing.T) {
	t.Parallel()
	built, err := os.ReadFile(acctest.Binary(t, "heat-agent"))
	acctest.Must(t, err)
	// Bytes after the end of a program change its digest and nothing else.
	current, newer, broken := string(built), string(built)+"newer", "#!/bin/sh\necho kernel too old >&2; exit 1\n"
	digest := func(binary string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(binary))) }
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{"/newer": newer, "/broken": broken}[r.URL.Path])
	}))
	t.Cleanup(mirror.Close)

	const address = "heat_node.web"
	project := acctest.NewProject(t)
	workspace, nodes := project.Workspace(), project.Nodes()
	offer := func(binary, path string, upgrade bool) {
		url := "null"
		if path != "" {
			url = fmt.Sprintf("%q", mirror.URL+path)
		}
		workspace.Write(fmt.Sprintf(`
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "1s"
  agent         = %q
  agent_url     = %s
  upgrade_agent = %t
}
data "heat_node" "web" { id = heat_node.web.id }
`, artifact.Ref{Arch: runtime.GOARCH, SHA256: digest(binary)}, url, upgrade))
	}
	offer(current, "", false)
	workspace.Apply()
	id, userData := workspace.Attr(address, "id"), workspace.Attr(address, "user_data")
	await := func(running, failed string) {
		t.Helper()
		acctest.Eventually(t, "the agent reports", func() bool {
			status, _ := nodes.Status(context.Background(), id)
			return status != nil && status.AgentSHA256 == running && status.FailedUpgrade == failed
		})
		workspace.Expect(address, "user_data", userData)
	}

	// Another process makes the copy, since a fork by a parallel test would hold a file of ours open for writing.
	disk := t.TempDir()
	installed, config := filepath.Join(disk, "heat-agent"), filepath.Join(disk, "config.json")
	acctest.Must(t, exec.Command("cp", acctest.Binary(t, "heat-agent"), installed).Run())
	acctest.Must(t, os.WriteFile(config, []byte(workspace.Attr(address, "agent_config")), 0o600))
	agent := acctest.StartProcess(t, exec.Command(installed, "run", "--config", config,
		"--state-dir", filepath.Join(disk, "state"), "--instance-id-file", filepath.Join(disk, "instance-id")))

	// Without upgrade_agent, an agent that has read the new document for its run stays as it is.
	offer(newer, "/newer", false)
	workspace.WriteFile("runs.tf", `
resource "heat_software_config" "idle" {
  name   = "idle"
  group  = "script"
  config = "#!/bin/sh\ntrue"
}
resource "heat_software_deployment" "before" {
  name      = "before"
  server_id = heat_node.web.id
  config_id = heat_software_config.idle.id
}`)
	workspace.Apply()
	await(digest(current), "")

	offer(broken, "/broken", true)
	workspace.Apply()
	await(digest(current), digest(broken))

	offer("what was ordered", "/newer", true)
	acctest.Contains(t, workspace.Apply(), "The node kept its old agent", "does not start", "kernel too old")
	await(digest(current), digest("what was ordered"))
	workspace.Apply()
	acctest.Contains(t, workspace.Attr("data.heat_node.web", "error"), "the download has the digest "+digest(newer))

	offer(newer, "/newer", true)
	workspace.Apply()
	await(digest(newer), "")

	// Without a mirror, the agent comes from the project's store.
	offer(current, "", true)
	workspace.Apply()
	await(digest(current), "")
	// Neither the upgrades nor the failed ones look like a rebuild, which would run the deployment again.
	acctest.Lacks(t, workspace.Run(0, "plan", "-detailed-exitcode"), "kept its old agent")
	if agent.Exited() {
		t.Fatalf("the agent ended:\n%s", agent.Output())
	}
}
