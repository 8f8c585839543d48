//go:build acceptance

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// removalStep returns the commands with which the guide removes that content.
func removalStep(t *testing.T) string {
	guide, err := os.ReadFile(filepath.Join(releasetest.Root(t), "templates", "guides", "upgrading.md.tmpl"))
	acctest.Must(t, err)
	_, section, _ := strings.Cut(string(guide), "## Removing what 0.3 stored")
	_, block, found := strings.Cut(section, "```shell\n")
	if !found {
		t.Fatal("the guide has no such step")
	}
	commands, _, _ := strings.Cut(block, "```")
	return commands
}

// The real earlier provider, whose states shared the content of their files, stores them, and its agent installs them.
func TestAccUpgradeKeepsStoredFiles(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI) // that release knew no other store
	old := acctest.EarlierRelease(t, releasetest.Release030)
	t.Run("the old agent stays", func(t *testing.T) { shipToOldAgent(t, old) })
	t.Run("the agent is upgraded in place", func(t *testing.T) { upgradeAgentWithFiles(t, old) })
}

func upgradeAgentWithFiles(t *testing.T, old string) {
	t.Parallel()
	w, machine := acctest.NewProject(t).Workspace(), t.TempDir()
	ledger, page, settings := machine+"/ledger", machine+"/site/page", machine+"/settings"
	acctest.Must(t, os.WriteFile(settings, []byte("original"), 0o644))
	site := fmt.Sprintf(`
resource "heat_software_deployment" "site" {
  name      = "site"
  server_id = heat_node.web.id
  actions   = ["CREATE", "UPDATE", "DELETE"]
  files     = { %q = { source = "site" }, %q = { content = "shipped" } }
  script    = "echo $deploy_action:$(cat %s) >>%s"
}`, filepath.Dir(page), settings, page, ledger)
	w.WriteFile("site/page", "first")
	w.UseProviderIn(filepath.Join(old, "bin"))
	w.Write(upgradableNode(true))
	w.Apply()
	agent := startAgentOf(t, old, w)
	w.Write(upgradableNode(true), site)
	w.Apply()
	userData := w.Attr("heat_node.web", "user_data")

	w.UseProviderIn(filepath.Dir(acctest.Binary(t, "terraform-provider-heat")))
	acctest.Contains(t, w.Apply(), "heat_node.web will be updated in-place", "~ agent ", "0 added, 1 changed, 0 destroyed")
	w.Expect("heat_node.web", "user_data", userData)
	w.PlanIsEmpty()
	expectNoted(t, ledger, "CREATE:first")

	t.Log("only the new agent knows on_change, and it goes on from the old one's ledger and backup")
	w.WriteFile("site/page", "second")
	w.Write(upgradableNode(true), strings.Replace(site, `source = "site"`, `source = "site", on_change = "echo reload >>`+ledger+`"`, 1))
	acctest.Lacks(t, w.Apply(), "keeps a copy")
	w.PlanIsEmpty()
	w.Destroy()
	expectNoted(t, ledger, "CREATE:first UPDATE:second reload DELETE:second")
	expectNoted(t, settings, "original")
	if _, err := os.Stat(filepath.Dir(page)); err == nil || agent.Exited() {
		t.Errorf("the site is still there, or the agent has ended:\n%s", agent.Output())
	}
}

func shipToOldAgent(t *testing.T, old string) {
	t.Parallel()
	project, ledger := acctest.NewProject(t), filepath.Join(t.TempDir(), "ledger")
	w := project.Workspace()
	for i := range 40 {
		w.WriteFile(fmt.Sprint("many/", i), fmt.Sprint("text-", i))
	}
	w.WriteFile("few/7", "first")
	script := fmt.Sprintf(`echo $deploy_resource_name:$deploy_action:$(cat "$heat_files_path/7") >>%s`, ledger)
	const node = `
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "500ms"
}`
	config := fmt.Sprintf(`
resource "heat_software_config" "many" {
  name   = "many"
  config = %q
  files  = { "." = { source = "many" } }
}`, script)
	deployment := func(name, lines string) string {
		return fmt.Sprintf(`
resource "heat_software_deployment" %[1]q {
  name      = %[1]q
  server_id = heat_node.web.id
  config_id = heat_software_config.many.id
  %s
}`, name, lines)
	}
	const withDelete = `actions = ["CREATE", "UPDATE", "DELETE"]`
	kept := deployment("kept", withDelete)
	group := fmt.Sprintf(`
resource "heat_software_deployment_group" "few" {
  name    = "few"
  servers = { web = heat_node.web.id }
  script  = %q
  files   = { "." = { source = "few" } }
  %s
}`, script, withDelete)
	removeOldContent := func() string {
		return shell(t, t.TempDir(), removalStep(t), append(project.Env(), "container="+project.Store())...)
	}

	w.UseProviderIn(filepath.Join(old, "bin"))
	w.Write(node)
	w.Apply()
	agent := startAgentOf(t, old, w)
	w.Write(node, config, deployment("kept", withDelete+"\ndepends_on = [heat_software_deployment_group.few]"), group)
	w.Apply()
	noted := "few:CREATE:first kept:CREATE:text-7"

	w.UseProviderIn(filepath.Dir(acctest.Binary(t, "terraform-provider-heat")))
	w.Write(node, config, kept, group)
	acctest.Lacks(t, w.Apply(), "has lost")
	expectNoted(t, ledger, noted)

	t.Log("heatctl reads what the old release left, and refuses to ask its agent for a file")
	heatctl := project.Heatctl()
	acctest.Contains(t, heatctl.Run(0, "nodes").Stdout, "web", "0.3.0")
	acctest.Contains(t, heatctl.Run(0, "logs", "web", "kept").Stderr, `CREATE of deployment "kept" succeeded`)
	acctest.Contains(t, heatctl.Run(1, "get", "web:"+ledger, "-").Stderr, "heatctl get, so nothing was sent", "upgrade_agent = true")

	t.Log("a few files still reach the old agent, and many do not")
	w.WriteFile("few/7", "second")
	w.Write(node, config, kept, group, deployment("new", ""))
	w.ApplyFails("support for many small files, so nothing was sent", "upgrade_agent = true")
	noted += " few:UPDATE:second"
	expectNoted(t, ledger, noted)

	t.Log("the old content stays for as long as a DELETE needs it")
	acctest.Contains(t, removeOldContent(), "Nothing was removed")
	w.Write(node, group)
	w.Apply()
	noted += " kept:DELETE:text-7"
	expectNoted(t, ledger, noted)
	acctest.Lacks(t, removeOldContent(), "Nothing was removed")
	w.Write(node)
	w.Apply()
	noted += " few:DELETE:second"
	expectNoted(t, ledger, noted)
	if left := project.SwiftNames(project.Store(), "files-"); len(left) > 0 {
		t.Errorf("the store still has %q", left)
	}

	t.Log("a machine that has not reported yet cannot be asked, so its agent refuses")
	agent.Kill()
	w.Write(node, config, deployment("new", "wait = false"))
	w.Apply("-replace", "heat_node.web")
	startAgentOf(t, old, w)
	acctest.Eventually(t, "the run has failed", func() bool {
		w.Apply("-refresh-only")
		return w.Attr("heat_software_deployment.new", "status") == "FAILED"
	})
	acctest.Contains(t, w.Attr("heat_software_deployment.new", "status_reason"), "upgrade_agent = true")
	expectNoted(t, ledger, noted)
}
