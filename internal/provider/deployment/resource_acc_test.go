//go:build acceptance

package deployment_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const withDelete = `actions = ["CREATE", "UPDATE", "DELETE"]`

func TestAccDeploymentUpdatesOnlyWhenItsDigestChanges(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	r.site(`input_values = { word = "one" }`)
	acctest.Lacks(t, r.Apply(), "Warning: Deployment")
	id := r.Attr(siteAddress, "id")
	r.Expect(siteAddress, "outputs", `{"only_on_create":"yes","said":"one"}`)
	r.Expect(siteAddress, "stdout", "working on one\n")
	r.Expect(siteAddress, "exit_code", "0")
	r.PlanIsEmpty()

	var shown struct {
		Status, Action string
		ServerID       string         `json:"server_id"`
		Inputs         map[string]any `json:"input_values"`
		Outputs        map[string]any `json:"output_values"`
	}
	acctest.Must(t, json.Unmarshal([]byte(r.project.OpenStack("software", "deployment", "show", "--long", "-f", "json", id)), &shown))
	if shown.Status != "COMPLETE" || shown.Action != "CREATE" || shown.ServerID != r.node.ID || shown.Inputs["word"] != "one" ||
		shown.Outputs["said"] != "one" || shown.Outputs["deploy_stdout"] != "working on one\n" {
		t.Fatalf("openstack software deployment show disagrees: %+v", shown)
	}

	// Another spelling of the same values runs nothing, even if that is not known until the apply.
	r.WriteFile("later.tf", `resource "terraform_data" "later" { input = "one" }`)
	r.site(`input_values = { word = terraform_data.later.output, unset = null }`)
	r.Apply()
	r.PlanIsEmpty()

	r.site(`input_values = { word = "two" }`)
	acctest.Contains(t, r.Apply(), `UPDATE succeeded, but did not write these declared outputs: "only_on_create".`)
	r.Expect(siteAddress, "outputs", `{"said":"two"}`)

	// A new config with the same content, and new actions, run nothing.
	r.site(`input_values = { word = "two" }`, withDelete)
	acctest.Lacks(t, r.Apply("-replace=heat_software_config.site"), "Warning: Deployment")
	r.Expect(siteAddress, "outputs", `{"said":"two"}`)
	r.expectRuns("CREATE one, UPDATE two")

	r.edition = "edited"
	r.site(`input_values = { word = "two" }`, withDelete)
	r.Apply()
	r.site(`input_values = { word = "two" }`, withDelete, `triggers = { release = 2 }`)
	r.Apply()
	r.Expect(siteAddress, "id", id)
	r.expectRuns("CREATE one, UPDATE two, UPDATE two, UPDATE two")
	r.expectStored("site source")

	// Neither an import nor a DELETE needs the source config.
	r.Run(0, "state", "rm", siteAddress)
	r.WriteFile("import.tf", acctest.ImportBlock(siteAddress, "site"))
	acctest.Contains(t, r.Apply(), "1 imported, 0 added, 0 changed, 0 destroyed")
	r.Expect(siteAddress, "id", id)
	r.Expect(siteAddress, "outputs.said", "two")
	acctest.Must(t, r.project.Heat.DeleteConfig(context.Background(), r.Attr("heat_software_config.site", "id")))
	r.Destroy()
	r.expectRuns("CREATE one, UPDATE two, UPDATE two, UPDATE two, DELETE two")
	r.expectStored("")
	if left := r.project.SwiftNames(r.node.Container(), "run-"); len(r.rows()) > 0 || len(left) > 0 {
		t.Fatalf("left behind: %v %v", r.rows(), left)
	}
}

func TestAccDeploymentReplacementRebuildAndDisappearance(t *testing.T) {
	r := newSiteRig(t)
	r.inputs = `{ word = { replace_on_change = true } }`
	agent := r.startAgent("i-1")
	r.site(`input_values = { word = "a" }`, `instance_id = "i-1"`, withDelete)
	r.Apply()

	// The deployed config's flag counts, not the new one's.
	r.inputs = `{ word = {} }`
	r.site(`input_values = { word = "b" }`, `instance_id = "i-1"`, withDelete)
	acctest.Contains(t, r.Apply(), "heat_software_deployment.site must be replaced")
	r.expectRuns("CREATE a, DELETE a, CREATE b")
	id := r.Attr(siteAddress, "id")

	reported := func() string {
		status, err := r.project.Nodes().Status(context.Background(), r.node.ID)
		acctest.Must(t, err)
		return status.InstallID + " " + status.PublicKey
	}
	before := reported()
	agent.Kill()
	acctest.Must(t, os.RemoveAll(agent.StateDir()))
	agent.Restart()
	acctest.Eventually(t, "the agent reports its new key", func() bool { return reported() != before })
	r.PlanIsEmpty() // damaged state is no rebuild

	before = reported()
	agent.Kill()
	agent = r.startAgent("i-1")
	acctest.Eventually(t, "the rebuilt machine reports", func() bool { return reported() != before })
	acctest.Contains(t, r.Apply(), "Its machine was rebuilt", "will be updated in-place")
	r.Expect(siteAddress, "id", id)
	r.expectRuns("CREATE a, DELETE a, CREATE b, CREATE b")

	// The old machine is still up, and must leave the new one's run alone.
	r.startAgent("i-2")
	r.site(`input_values = { word = "b" }`, `instance_id = "i-2"`)
	acctest.Contains(t, r.Apply(), "must be replaced")
	r.expectRuns("CREATE a, DELETE a, CREATE b, CREATE b, DELETE b, CREATE b")
	agent.Restart()
	r.PlanIsEmpty()

	acctest.Must(t, r.project.Heat.DeleteDeployment(context.Background(), r.Attr(siteAddress, "id")))
	r.PlanChanges("heat_software_deployment.site will be created")
}

func TestAccDeploymentFailuresAreSavedAndRetried(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	r.mark("fail")
	r.site(`input_values = { word = "🙂" }`, withDelete)
	r.ApplyFails(`CREATE of deployment "site" failed on node "web"`, r.node.ID, "exit code 7", "no luck with 🙂", "terraform untaint")
	if r.State()[siteAddress].Status != "tainted" {
		t.Fatal("the failed deployment is not tainted")
	}
	r.unmark("fail")
	acctest.Contains(t, r.Apply(), "is tainted", "must be replaced")
	r.expectRuns("CREATE 🙂, CREATE 🙂") // nothing had succeeded, so no DELETE

	r.mark("fail")
	r.site(`input_values = { word = "new" }`, withDelete)
	r.ApplyFails(`UPDATE of deployment "site" failed`, "no luck with new")
	r.Expect(siteAddress, "status", "FAILED")
	r.Expect(siteAddress, "input_values.value.word", "new")
	r.Expect(siteAddress, "outputs", "{}")
	r.unmark("fail")
	acctest.Contains(t, r.Apply(), "will be updated in-place")
	r.Expect(siteAddress, "outputs", `{"said":"new"}`)

	r.site(`input_values = { word = "new" }`, withDelete)
	r.mark("fail")
	acctest.Contains(t, r.Run(1, "destroy", "-auto-approve"), `DELETE of deployment "site" failed`, `on_delete_failure = "continue"`)
	r.site(`input_values = { word = "new" }`, withDelete, `on_delete_failure = "continue"`)
	r.ApplyFails("CREATE of deployment") // the failed DELETE may have undone half
	acctest.Contains(t, r.Destroy(), "Warning: The deployment was removed without a successful DELETE", "exit code 7")
	r.expectRuns("CREATE 🙂, CREATE 🙂, UPDATE new, UPDATE new, DELETE new, CREATE new, DELETE new")
	r.expectStored("")
}

func TestAccDeploymentUnlistedActionsRunNothing(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	r.site(`input_values = { word = "first" }`, `actions = ["DELETE"]`)
	r.Apply()
	r.Expect(siteAddress, "status_reason", "CREATE is not among the actions, so nothing ran")
	r.site(`input_values = { word = "last" }`, `actions = ["DELETE"]`)
	r.Apply()
	r.PlanIsEmpty()
	r.Destroy()
	r.expectRuns("DELETE last")
	r.expectStored("")
}

// One apply, since every failure here is independent of the others.
func TestAccDeploymentPitfalls(t *testing.T) {
	r := newSiteRig(t)
	agent := r.startAgent("")
	r.Write(fmt.Sprintf(`
locals {
  scripts = {
    large      = "yes '\"é<' | head -c 3000000; echo; echo the end; echo context deadline exceeded >&2; exit 3"
    background = "(while [ -d %[2]s ] && [ ! -e %[2]s/go ]; do sleep 0.1; done; echo late; touch %[2]s/survived) & printf ok >$heat_outputs_path.out"
    complaint  = "printf 'disk full 💥' >$heat_outputs_path.complaint"
    types      = "printf %%s \"$number|$flag|$list|$json|$text|$extra\" >$heat_outputs_path.out"
    no_hook    = "true"
  }
}
resource "heat_software_config" "each" {
  for_each = local.scripts
  name     = each.key
  group    = each.key == "no_hook" ? "salt" : "script"
  config   = "#!/bin/sh\n${each.value}\n"
  inputs = {
    number = { type = "Number", default = 1.5 }
    flag   = { type = "Boolean", default = true }
    list   = { type = "CommaDelimitedList", default = "a,b" }
    json   = { type = "Json", default = [1, { a = null }] }
    text   = { default = 80 }
  }
  outputs = { out = {}, complaint = { error_output = true } }
}
resource "heat_software_deployment" "each" {
  for_each     = local.scripts
  name         = each.key
  server_id    = %[1]q
  config_id    = heat_software_config.each[each.key].id
  input_values = { flag = "false", extra = "$(id) '\"" }
}`, r.node.ID, r.marks))
	r.ApplyFails(`deployment "large" failed`, "exit code 3", "stderr: context deadline exceeded",
		`The error output "complaint" was set: disk full`, `deployment "no_hook" failed`, `"salt"`)
	address := func(key string) string { return fmt.Sprintf("heat_software_deployment.each[%q]", key) }
	if stdout := r.Attr(address("large"), "stdout"); !strings.HasPrefix(stdout, wire.CutNotice) || !strings.HasSuffix(stdout, "the end\n") {
		t.Fatalf("large output was kept as %.60q ... (%d bytes)", stdout, len(stdout))
	}
	r.Expect(address("types"), "outputs.out", `1.5|false|["a","b"]|[1,{"a":null}]|80|$(id) '"`)
	r.Expect(address("background"), "outputs.out", "ok")
	r.mark("go")
	acctest.Eventually(t, "the background child goes on", func() bool {
		_, err := os.Stat(filepath.Join(r.marks, "survived"))
		return err == nil
	})
	acctest.Lacks(t, agent.Output(), "$(id)", acctest.Signature())
}

func TestAccDeploymentRefusesWrongValuesAtPlanTime(t *testing.T) {
	r := newSiteRig(t)
	r.inputs = `{ word = {}, port = { type = "Number" }, big = {} }`
	r.site(`input_values = { port = "hunter2" }`)
	acctest.Lacks(t, strings.SplitN(r.ApplyFails(`the input "port" has type Number and takes a number, but the value is a string`), "Error:", 2)[1], `"hunter2".`)
	r.PlanFails(`the input "port" has type Number`)
	r.site(`input_values = { big = join("", [for i in range(1000) : format("%01100d", i)]) }`)
	r.PlanFails("cannot be stored with these input values", "Heat accepts 1048576")
	r.site(`input_values = { prot = 80 }`)
	r.PlanChanges(`declares no input "prot"`, `did you mean "port"?`)
	r.site(`input_values = { deploy_action = "x" }`, `actions = ["SUSPEND"]`, `instance_id = ""`, `timeouts { create = "0s" }`)
	r.PlanFails("each run sets this input itself", `got: "SUSPEND"`, "instance_id must not be empty", "must be from 1s to 720h")

	r.node.ID = "00000000-0000-4000-8000-000000000000"
	r.site()
	r.ApplyFails("is neither a heat_node nor a server in one of the project's Heat stacks")
	if got := r.project.ConfigNames(); got != "source" || len(r.rows()) > 0 {
		t.Fatalf("refused deployments left %q and %v", got, r.rows())
	}
}

func TestAccDeploymentMadeByTheCLIIsImportedWithoutARun(t *testing.T) {
	r := newSiteRig(t)
	r.inputs = `{ word = { replace_on_change = true } }`
	r.site(`input_values = { word = "old" }`, `instance_id = "i-1"`)
	r.Apply("-target=heat_software_config.site")
	r.project.OpenStack("software", "deployment", "create", "site", "--server", r.node.ID, "--action", "CREATE",
		"--config", r.Attr("heat_software_config.site", "id"), "--input-value", "word=old", "--signal-transport", "NO_SIGNAL")
	id := r.rows()[0].ID
	_, err := r.project.Heat.UpdateDeployment(context.Background(), id, heat.Deployment{Status: heat.DeploymentComplete})
	acctest.Must(t, err)
	r.startAgent("i-1")
	r.ApplyFails(`a deployment named "site" already exists`, "import {", id)
	r.WriteFile("import.tf", acctest.ImportBlock(siteAddress, id))
	acctest.Contains(t, r.Apply(), "1 imported, 0 added, 1 changed, 0 destroyed")
	r.PlanIsEmpty()
	r.Destroy()
	r.expectRuns("")
	r.expectStored("")
}

func TestAccDeploymentImportedWithARunThatNothingDeliversGetsOurs(t *testing.T) {
	r := newSiteRig(t)
	ctx := context.Background()
	r.site()
	r.Apply("-target=heat_software_config.site")
	run, err := r.project.Heat.GetConfig(ctx, r.Attr("heat_software_config.site", "id"))
	acctest.Must(t, err)
	run.Name, run.Inputs = "site", []wire.Input{wire.TextInput("word", "none"), wire.TextInput(wire.InputAction, "CREATE")}
	runID, err := r.project.Heat.CreateConfig(ctx, run)
	acctest.Must(t, err)
	row, err := r.project.Heat.CreateDeployment(ctx, heat.Deployment{ServerID: r.node.ID, ConfigID: runID, Action: "CREATE", Status: heat.DeploymentInProgress})
	acctest.Must(t, err)

	r.startAgent("")
	r.WriteFile("import.tf", acctest.ImportBlock(siteAddress, row.ID))
	r.Apply()
	r.Expect(siteAddress, "outputs.said", "none")
	r.expectRuns("CREATE none")
}

func TestAccDeploymentKeepsAnOutputSensitiveAndSurvivesANewAddress(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	write := func(key, output string) {
		r.Write(fmt.Sprintf(`
provider "heat" { owner = "test" }
resource "heat_node" "spare" {
  for_each = toset([%[1]q])
  name     = "spare"
}
resource "heat_software_config" "site" {
  name    = "source"
  config  = "echo made hunter2; printf hunter2 >$heat_outputs_path.old"
  outputs = { %[2]s = { sensitive = true } }
}
resource "heat_software_deployment" "site" {
  for_each  = toset([%[1]q])
  name      = "site"
  server_id = %[3]q
  config_id = heat_software_config.site.id
  actions   = ["CREATE", "DELETE"]
}`, key, output, r.node.ID))
	}
	write("a", "old")
	r.Apply()
	write("a", "renamed")
	r.Apply()
	r.Expect(siteAddress+`["a"]`, "outputs", "{}")
	r.Expect(siteAddress+`["a"]`, "stdout", "made (sensitive)\n")

	// The old address is destroyed while the new one is created.
	write("b", "renamed")
	r.Apply()
	r.PlanIsEmpty()
}

func TestAccDeploymentRenamedToATakenNameWarns(t *testing.T) {
	rig := newSiteRig(t)
	write := func(single, group string) {
		rig.site("wait = false")
		rig.WriteFile("others.tf", fmt.Sprintf(`
resource "heat_software_deployment" "single" {
  name      = %q
  server_id = %[3]q
  config_id = heat_software_config.site.id
  wait      = false
}
resource "heat_software_deployment_group" "group" {
  name      = %[2]q
  servers   = { web = %[3]q }
  config_id = heat_software_config.site.id
  wait      = false
}`, single, group, rig.node.ID))
	}
	write("one", "two")
	rig.Apply()
	taken := fmt.Sprintf(`Deployment %s is already named "site"`, rig.Attr(siteAddress, "id"))
	write("site", "two")
	rig.PlanChanges(taken)
	write("one", "site")
	rig.PlanChanges(taken)
	write("three", "four")
	acctest.Lacks(t, rig.PlanChanges(), "already named")

	write("two", "one")
	rig.Apply()
	rig.Expect("heat_software_deployment.single", "name", "two")
	rig.PlanIsEmpty()
}
