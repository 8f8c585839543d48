//go:build acceptance

package softwareconfig_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook/hooktest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccHooks_puppetAndStructuredConfigs(t *testing.T) {
	t.Parallel()
	w, sandbox := acctest.NewProject(t).Workspace(), hooktest.New(t)
	const node = `resource "heat_node" "a" { name = "hooks" }`
	w.Write(node)
	w.Apply()
	agentConfig := filepath.Join(sandbox.Dir, "agent.json")
	acctest.Must(t, os.WriteFile(agentConfig, []byte(w.Attr("heat_node.a", "agent_config")), 0o600))
	agent := exec.Command(acctest.Binary(t, "heat-agent"), "run", "--config", agentConfig, "--state-dir", filepath.Join(sandbox.Dir, "state"),
		"--instance-id-file", filepath.Join(sandbox.Dir, "no-instance-id"), "--reboot-command", "false")
	agent.Env = []string{"PATH=" + sandbox.Path}
	acctest.StartProcess(t, agent)

	dir := t.TempDir()
	acctest.Must(t, os.CopyFS(filepath.Join(w.Dir, "example"), os.DirFS(filepath.Join(releasetest.Root(t), "examples/puppet"))))
	working := fmt.Sprintf(`
locals { dir = %q }
module "example" {
  source           = "./example"
  database_node_id = heat_node.a.id
  web_node_id      = heat_node.a.id
  directory        = local.dir
}
resource "heat_software_config" "motd" {
  name    = "motd"
  group   = "component"
  inputs  = { path = {}, text = {} }
  outputs = { text = {} }
  options = { exports = { text = { file = { get_input = "path" } } } }
  config = { configs = [
    { actions = ["CREATE"], tool = "puppet", config = { components = [
      { type = "definition", name = "file", title = { get_input = "path" }, attributes = { content = { get_input = "text" } } },
    ] } },
    { actions = ["DELETE"], tool = "json-file", config = { "${local.dir}/gone.json" = [{ get_input = "deploy_action" }] } },
  ] }
}
resource "heat_software_deployment" "motd" {
  name         = "motd"
  server_id    = heat_node.a.id
  config_id    = heat_software_config.motd.id
  input_values = { path = "${local.dir}/motd", text = "it's $5 \\" }
}`, dir)
	w.Write(node, working)
	w.Run(0, "get")
	w.Apply()
	acctest.Contains(t, w.Attr("module.example.heat_software_deployment.web", "outputs", "settings"), "port = 5432")
	w.Expect("heat_software_deployment.motd", "outputs.text", `it's $5 \`)
	w.PlanIsEmpty()

	w.Write(node, working, `
resource "heat_software_config" "broken" {
  name   = "broken"
  group  = "puppet"
  config = "\nexec { 'migrate': command => '/bin/false' }"
}
resource "heat_software_deployment" "broken" {
  name      = "broken"
  server_id = heat_node.a.id
  config_id = heat_software_config.broken.id
}`)
	w.ApplyFails("Exec[migrate] at manifest.pp:2", "'/bin/false' returned 1")

	w.Destroy()
	gone, err := os.ReadFile(filepath.Join(dir, "gone.json"))
	acctest.Must(t, err)
	acctest.Contains(t, string(gone), `[ "DELETE" ]`)
}

func TestAccHooks_badConfigIsRefusedAtPlan(t *testing.T) {
	t.Parallel()
	w := acctest.NewProject(t).Workspace()
	w.Write(`
resource "heat_software_config" "bad" {
  name    = "bad"
  group   = "puppet"
  config  = { components = [{ type = "class", name = "shop", attribute = { port = 80 } }] }
  outputs = { url = {} }
  options = {
    modules = [{ name = "shop", source = "/srv/shop.git", sha = "v1" }]
    exports = { urls = { variable = "shop::url" } }
  }
}`)
	w.PlanFails(`config.components[0] has an unknown key "attribute"; did you mean "attributes"?`,
		"options.modules[0].sha must be a commit id", `options.exports.urls is not a declared output; did you mean "url"?`)
}

func TestAccHooks_unknownOptionIsRefusedUnlessTheConfigExists(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w := project.Workspace()
	config := func(script string) string {
		return fmt.Sprintf(`
resource "heat_software_config" "site" {
  name    = "site"
  config  = %q
  options = { user = "nobody" }
}`, script)
	}
	const refusal = `options has the key "user", but this config's hook takes no options`
	w.Write(config("id"))
	w.PlanFails(refusal)

	id, err := project.Heat.CreateConfig(t.Context(), wire.Config{
		Name: "site", Group: wire.GroupScript, Config: wire.Quote("id"), Options: map[string]json.RawMessage{"user": wire.Quote("nobody")},
	})
	acctest.Must(t, err)
	w.Write(config("id"), acctest.ImportBlock("heat_software_config.site", id))
	acctest.Contains(t, w.Apply(), "1 imported, 0 added, 0 changed", refusal)
	w.Write(config("id -u"))
	w.PlanFails(refusal)
	w.Write(config("id"))
	w.PlanIsEmpty()
	acctest.Contains(t, w.Destroy(), "1 destroyed")
}

func TestAccHooks_scriptWithNoShebangStopsAtItsFirstFailure(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w, node := project.Workspace(), project.NewNode("web")
	acctest.StartAgent(t, node.AgentConfig, "")
	w.Write(fmt.Sprintf(`
resource "heat_software_config" "site" {
  name   = "site"
  config = "no-such-command\ntrue"
}
resource "heat_software_deployment" "site" {
  name      = "site"
  server_id = %q
  config_id = heat_software_config.site.id
}`, node.ID))
	w.ApplyFails("exit code 127", ": 1: no-such-command: not found")
}

// Heat's own agent runs the text as it is sent.
func TestAccHooks_scriptSavedOnWindowsRunsAsTheCleanOne(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w, server := project.Workspace(), project.NewServer()
	acctest.StartStockAgent(t, server.MetadataURL, 200*time.Millisecond)
	write := func(name string) {
		w.Write(fmt.Sprintf(`
resource "heat_software_config" "site" {
  name    = %q
  config  = file("site.sh")
  outputs = { word = {} }
}
resource "heat_software_deployment" "site" {
  name      = "site"
  server_id = %q
  config_id = heat_software_config.site.id
}`, name, server.ID))
	}
	runs := filepath.Join(t.TempDir(), "runs")
	clean := "#!/bin/sh\necho run >>'" + runs + "'\nword=one\nprintf %s \"$word\" >\"$heat_outputs_path.word\"\n"
	w.WriteFile("site.sh", "\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n"))
	write("site")
	w.Apply()
	w.Expect("heat_software_deployment.site", "outputs.word", "one")
	stored, err := project.Heat.GetConfig(t.Context(), w.Attr("heat_software_config.site", "id"))
	if err != nil || wire.Text(stored.Config) != clean {
		t.Errorf("a stack would deploy %s, %v", stored.Config, err)
	}
	w.PlanIsEmpty()

	w.WriteFile("site.sh", clean)
	w.PlanIsEmpty()
	write("renamed")
	w.Apply()
	if ran, err := os.ReadFile(runs); string(ran) != "run\n" {
		t.Errorf("the script's runs are %q, %v", ran, err)
	}
}
