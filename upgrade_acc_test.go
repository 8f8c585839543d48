//go:build acceptance

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// lastRelease is the commit of 0.2.0.
const lastRelease = "73c5b4e"

// The real earlier provider makes everything, and its agent stays on the machine.
func TestAccUpgradeFromTheLastRelease(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Swift) // that release worked on nothing else
	old, ledger := t.TempDir(), filepath.Join(t.TempDir(), "ledger")
	shell(t, old, `git -C "$ORIGIN" archive `+lastRelease+` | tar -x; make build`, "ORIGIN="+acctest.Root(t))
	project := acctest.NewProject(t)
	w := project.Workspace()
	startOldAgent := func() *acctest.Process {
		disk := t.TempDir()
		acctest.Must(t, os.WriteFile(filepath.Join(disk, "config.json"), []byte(w.Attr("heat_node.web", "agent_config")), 0o600))
		return acctest.StartProcess(t, exec.Command(filepath.Join(old, "bin", "heat-agent"), "run", "--config", filepath.Join(disk, "config.json"),
			"--state-dir", filepath.Join(disk, "state"), "--instance-id-file", filepath.Join(disk, "instance-id"), "--reboot-command", "false"))
	}
	expectRuns := func(want string) {
		t.Helper()
		noted, _ := os.ReadFile(ledger)
		if got := strings.Join(strings.Fields(string(noted)), " "); got != want {
			t.Fatalf("the runs were %q, want %q", got, want)
		}
	}
	base := fmt.Sprintf(`
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "500ms"
}
resource "heat_software_config" "note" {
  name    = "note"
  config  = "#!/bin/sh\necho $deploy_resource_name:$deploy_action >>%s; printf plum >$heat_outputs_path.key"
  outputs = { key = { sensitive = true } }
}`, ledger)
	deployment := func(name string, lines ...string) string {
		return fmt.Sprintf(`
resource "heat_software_deployment" %[1]q {
  name      = %[1]q
  server_id = heat_node.web.id
  config_id = heat_software_config.note.id
  %s
}`, name, strings.Join(lines, "\n"))
	}
	done, pending := deployment("done", `actions = ["CREATE", "DELETE"]`), deployment("pending", "wait = false")

	w.UseProviderIn(filepath.Join(old, "bin"))
	w.Write(base)
	w.Apply()
	agent := startOldAgent()
	w.Write(base, done)
	w.Apply()
	agent.Freeze()
	w.Write(base, done, pending)
	w.Apply()
	userData := w.Attr("heat_node.web", "user_data")

	t.Log("another state publishes before this one has seen the new provider")
	elsewhere := project.Workspace()
	elsewhere.Write(`data "heat_node" "web" { name = "web" }`, base[strings.Index(base, `resource "heat_software_config"`):],
		strings.Replace(deployment("theirs", "wait = false"), "heat_node.web", "data.heat_node.web", 1))
	acctest.Lacks(t, elsewhere.Apply(), "not delivered")

	w.UseProviderIn(filepath.Dir(acctest.Binary(t, "terraform-provider-heat")))
	acctest.Contains(t, w.Apply(), "No changes")
	w.Expect("heat_software_deployment.done", "sensitive_outputs.key", "plum")
	w.Expect("heat_node.web", "user_data", userData)
	agent.Thaw()
	w.Write(base, done, deployment("pending"))
	w.Apply()
	w.Expect("heat_software_deployment.pending", "sensitive_outputs.key", "plum")
	acctest.Eventually(t, "the other state's run has ended", func() bool {
		elsewhere.Apply()
		return elsewhere.Attr("heat_software_deployment.theirs", "status") == heat.DeploymentComplete
	})
	expectRuns("done:CREATE pending:CREATE theirs:CREATE")

	t.Log("once it has been refreshed, Heat no longer says what its DELETE runs")
	planted, err := project.Heat.CreateConfig(t.Context(), wire.Config{Name: "done", Group: wire.GroupScript, Config: wire.Quote("echo planted >>" + ledger)})
	acctest.Must(t, err)
	_, err = project.Heat.UpdateDeployment(t.Context(), w.Attr("heat_software_deployment.done", "id"), heat.Deployment{ConfigID: planted})
	acctest.Must(t, err)
	w.Write(base, deployment("pending"))
	w.Apply()
	expectRuns("done:CREATE pending:CREATE theirs:CREATE done:DELETE")

	t.Log("a rebuilt machine boots the old agent, which would not decline an UPDATE")
	agent.Kill()
	w.Write(base, deployment("pending", "triggers = 2"))
	container, apply := w.Attr("heat_node.web", "container"), w.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the machine is asked to report", func() bool {
		document, _ := project.Swift.GetObject(t.Context(), container, "document", wire.MaxDocumentBytes, "")
		return strings.Contains(string(document.Body), "&call=")
	})
	startOldAgent()
	if printed, code := apply.Wait(); code != 0 {
		t.Fatal(printed)
	}
	expectRuns("done:CREATE pending:CREATE theirs:CREATE done:DELETE pending:CREATE")
	w.Destroy()
	if left := project.SwiftNames("", ""); len(left) != 1 || left[0] != "terraform-provider-heat" {
		t.Fatalf("the project has the containers %v", left)
	}
}
