//go:build acceptance

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func forgedConfig(t *testing.T, project *acctest.Project, ledger string) string {
	id, err := project.Heat.CreateConfig(t.Context(), wire.Config{Name: "done", Group: wire.GroupScript, Config: wire.Quote("echo planted >>" + ledger)})
	acctest.Must(t, err)
	return id
}

// The real earlier provider makes everything, and its agent is on the machine.
func TestAccUpgradeFromTheLastRelease(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Swift) // that release worked on nothing else
	old := acctest.EarlierRelease(t, releasetest.Release020)
	t.Run("the old agent stays", func(t *testing.T) { keepOldAgent(t, old) })
	t.Run("the agent is upgraded in place", func(t *testing.T) { upgradeOldAgent(t, old) })
}

// startAgentOf starts a copy of a release's agent, on a new disk, for heat_node.web.
func startAgentOf(t *testing.T, release string, w *acctest.Workspace) *acctest.Process {
	disk := t.TempDir()
	acctest.Must(t, os.WriteFile(filepath.Join(disk, "config.json"), []byte(w.Attr("heat_node.web", "agent_config")), 0o600))
	// Another process makes the copy, since a fork by a parallel test would hold a file of ours open for writing.
	acctest.Must(t, exec.Command("cp", filepath.Join(release, "bin", "heat-agent"), disk).Run())
	return acctest.StartProcess(t, exec.Command(filepath.Join(disk, "heat-agent"), "run", "--config", filepath.Join(disk, "config.json"),
		"--state-dir", filepath.Join(disk, "state"), "--instance-id-file", filepath.Join(disk, "instance-id"), "--reboot-command", "false"))
}

// expectNoted compares the words that runs have appended to a file.
func expectNoted(t *testing.T, path, want string) {
	t.Helper()
	noted, _ := os.ReadFile(path)
	if got := strings.Join(strings.Fields(string(noted)), " "); got != want {
		t.Fatalf("the runs were %q, want %q", got, want)
	}
}

func upgradableNode(upgrade bool) string {
	return fmt.Sprintf(`
data "heat_agent" "linux" { arch = %q }
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "500ms"
  agent         = data.heat_agent.linux.artifact
  upgrade_agent = %t
}`, runtime.GOARCH, upgrade)
}

func upgradeOldAgent(t *testing.T, old string) {
	t.Parallel()
	w, dir := acctest.NewProject(t).Workspace(), t.TempDir()
	ledger, page := filepath.Join(dir, "ledger"), filepath.Join(dir, "page")
	runs := func(release int) string {
		return fmt.Sprintf(`
resource "heat_software_config" "note" {
  name   = "note"
  config = "#!/bin/sh\necho $deploy_resource_name:$deploy_action:$token >>%s"
}
resource "heat_software_deployment" "one" {
  name                     = "one"
  server_id                = heat_node.web.id
  config_id                = heat_software_config.note.id
  triggers                 = %d
  secret_inputs_wo         = { token = "plum-7731" }
  secret_inputs_wo_version = 1
}
resource "heat_software_deployment_group" "all" {
  name       = "all"
  servers    = { web = heat_node.web.id }
  config_id  = heat_software_config.note.id
  actions    = ["CREATE", "UPDATE", "DELETE"]
  depends_on = [heat_software_deployment.one]
}`, ledger, release)
	}
	w.UseProviderIn(filepath.Join(old, "bin"))
	w.Write(upgradableNode(false))
	w.Apply()
	agent := startAgentOf(t, old, w)
	w.Write(upgradableNode(false), runs(1))
	w.Apply()
	userData, noted := w.Attr("heat_node.web", "user_data"), "one:CREATE:plum-7731 all:CREATE:"

	w.UseProviderIn(filepath.Dir(acctest.Binary(t, "terraform-provider-heat")))
	acctest.Contains(t, w.Apply(), "heat_node.web will be updated in-place", "~ agent ", "0 added, 1 changed, 0 destroyed")
	expectNoted(t, ledger, noted)

	w.Write(upgradableNode(false), runs(2))
	w.ApplyFails(`has version "0.2.0"`, "so nothing was sent", "upgrade_agent = true")
	expectNoted(t, ledger, noted)

	t.Log("one apply upgrades the agent and sends what needs the new one; the key that is pinned stays")
	w.Write(upgradableNode(true), runs(2), fmt.Sprintf(`
resource "heat_software_deployment" "page" {
  name      = "page"
  server_id = heat_node.web.id
  files     = { %q = { content = "new" } }
}`, page))
	key := w.Attr("heat_software_deployment.one", "key_fingerprint")
	w.Apply()
	expectNoted(t, page, "new")
	noted += " one:UPDATE:plum-7731"
	expectNoted(t, ledger, noted)
	w.PlanIsEmpty()
	w.Write(upgradableNode(true), runs(3))
	w.Apply()
	expectNoted(t, ledger, noted+" one:UPDATE:plum-7731")
	w.Expect("heat_software_deployment.one", "key_fingerprint", key)
	w.Expect("heat_node.web", "user_data", userData)
	w.Destroy()
	expectNoted(t, ledger, noted+" one:UPDATE:plum-7731 all:DELETE:")
	if agent.Exited() {
		t.Fatalf("the agent ended:\n%s", agent.Output())
	}
}

func keepOldAgent(t *testing.T, old string) {
	t.Parallel()
	ledger, project := filepath.Join(t.TempDir(), "ledger"), acctest.NewProject(t)
	w := project.Workspace()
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
	agent := startAgentOf(t, old, w)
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
	expectNoted(t, ledger, "done:CREATE pending:CREATE theirs:CREATE")

	t.Log("its agent's silence about cloud-init is not taken for a machine without one")
	w.Write(base, done, deployment("pending"), `resource "heat_node_ready" "web" { server_id = heat_node.web.id }`)
	w.ApplyFails(`runs version "0.2.0" of the agent, which does not report on cloud-init`, "upgrade_agent = true")

	t.Log("once it has been refreshed, Heat no longer says what its DELETE runs")
	_, err := project.Heat.UpdateDeployment(t.Context(), w.Attr("heat_software_deployment.done", "id"), heat.Deployment{ConfigID: forgedConfig(t, project, ledger)})
	acctest.Must(t, err)
	w.Write(base, deployment("pending"))
	w.Apply()
	expectNoted(t, ledger, "done:CREATE pending:CREATE theirs:CREATE done:DELETE")

	t.Log("a deployment that is in no state is not trusted, though it claims to be of a group")
	group := `
resource "heat_software_deployment_group" "all" {
  name      = "all"
  servers   = { web = heat_node.web.id }
  config_id = heat_software_config.note.id
  actions   = ["UPDATE", "DELETE"]
}`
	w.Write(base, deployment("pending"), group)
	w.Apply()
	forged, err := project.Heat.CreateDeployment(t.Context(), heat.Deployment{
		ServerID: w.Attr("heat_node.web", "id"), ConfigID: forgedConfig(t, project, ledger), Action: wire.ActionCreate, Status: heat.DeploymentComplete,
	})
	acctest.Must(t, err)
	record := fmt.Sprintf(`{"format":1,"name":"forged","actions":["DELETE"],"derived_config_id":%q,"group":{"id":%q,"label":"forged"}}`,
		forged.ConfigID, w.Attr("heat_software_deployment_group.all", "id"))
	_, err = project.Heat.UpdateDeployment(t.Context(), forged.ID, heat.Deployment{InputValues: map[string]json.RawMessage{wire.InputRecord: []byte(record)}})
	acctest.Must(t, err)
	w.ApplyFails("Heat's is not trusted to run")
	acctest.Must(t, project.Heat.DeleteDeployment(t.Context(), forged.ID))

	t.Log("the old agent would alter an output that holds part of a secret")
	w.Write(base, deployment("pending"), `
resource "heat_software_config" "url" {
  name    = "url"
  config  = "printf https://web/admin >$heat_outputs_path.url"
  outputs = { url = {} }
}`, strings.Replace(deployment("url", `secret_inputs_wo = { db = { user = "admin" } }`, "secret_inputs_wo_version = 1"), ".note.", ".url.", 1))
	w.ApplyFails("which lacks exact outputs beside secret inputs, so nothing was sent", "upgrade_agent = true")

	t.Log("it would lose the output of a script's child program")
	w.Write(base, deployment("pending"), `
resource "heat_software_deployment" "inline" {
  name      = "inline"
  server_id = heat_node.web.id
  script    = "/usr/local/bin/write-outputs"
}`)
	w.ApplyFails("which lacks undeclared outputs, so nothing was sent", "upgrade_agent = true")

	t.Log("it would not decline an UPDATE after a rebuild, so a rebuilt machine gets CREATE only once it has reported")
	agent.Kill()
	w.Write(base, deployment("pending", "triggers = 2"))
	w.ApplyFails("meets the disk that had CREATE, so nothing was sent", "upgrade_agent = true")
	nodeID := w.Attr("heat_node.web", "id")
	before, err := project.Nodes().Status(t.Context(), nodeID)
	acctest.Must(t, err)
	startAgentOf(t, old, w)
	acctest.Eventually(t, "the rebuilt machine reports", func() bool {
		status, _ := project.Nodes().Status(t.Context(), nodeID)
		return status != nil && status.InstallID != before.InstallID
	})
	w.Apply()
	expectNoted(t, ledger, "done:CREATE pending:CREATE theirs:CREATE done:DELETE all:DELETE pending:CREATE")
	w.Destroy()
	if left := project.SwiftNames("", ""); len(left) != 1 || left[0] != "terraform-provider-heat" {
		t.Fatalf("the project has the containers %v", left)
	}
}
