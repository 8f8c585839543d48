//go:build acceptance

package deployment_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccGroupStopsAndResumes(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b", "c", "d", "e")
	lab.WriteFile("provider.tf", lab.project.Provider(`owner = "pipeline"`))
	repair := lab.set("fail", "c")
	lab.Write(groupBlock(1, lab.servers("a", "b", "c", "d", "e"), "batch_size = 2", withDelete))
	printed := lab.ApplyFails("1 failed, and max_failures is 0", "Failed (1): c", "Succeeded (3): a, b, d", "Not tried (1): e", "no space on c", "exit code 3")
	acctest.Lacks(t, printed, "token-of")
	lab.ran("a CREATE 1", "b CREATE 1", "c CREATE 1", "d CREATE 1")
	lab.expectUnsaved()

	// With an owner, the resumed rollout also cleans up a server that has left since.
	repair()
	four := lab.servers("a", "b", "c", "e")
	lab.Write(groupBlock(1, four, "batch_size = 2", withDelete))
	acctest.Lacks(t, lab.Apply(), "token-of", "Warning: Deployment group")
	lab.ran("c CREATE 1", "e CREATE 1", "d DELETE 1")
	lab.expectDeployments(4)
	lab.Expect(groupAddress, "results.a.outputs", `{"page":"a-1"}`)
	lab.Expect(groupAddress, "results.a.stdout", "(sensitive)")
	lab.Expect(groupAddress, "sensitive_outputs.e.token", "token-of-e")
	lab.PlanIsEmpty()

	repair = lab.set("fail", "b")
	lab.Write(groupBlock(2, four, "batch_size = 2", withDelete))
	lab.ApplyFails("Failed (1): b", "Succeeded (1): a", "Not tried (2): c, e")
	lab.ran("a UPDATE 2", "b UPDATE 2")
	lab.Expect(groupAddress, "remaining", `{"b":"failed","c":"outdated","e":"outdated"}`)
	lab.Expect(groupAddress, "results.c.outputs.page", "c-1")

	// If the finished server took a place in a batch, there would be a second batch, and its pause.
	lab.Write(groupBlock(2, four, "batch_size = 3", `pause = "1h"`, "max_failures = 1", withDelete))
	acctest.Contains(t, lab.Apply(), "went on: 1 failed", "Succeeded (2): c, e", "Needed no run (1): a")
	lab.ran("b UPDATE 2", "c UPDATE 2", "e UPDATE 2")

	lab.Write(groupBlock(2, lab.servers("a", "c", "e"), "max_failures = 1", withDelete))
	lab.ApplyFails("could not remove a server", "Failed (1): b (removal)")
	lab.ran("b DELETE 2")
	lab.Expect(groupAddress, "remaining", `{"b":"removed"}`)

	repair()
	lab.Destroy()
	lab.ran("a DELETE 2", "b DELETE 2", "c DELETE 2", "e DELETE 2")
	lab.expectDeployments(0)
	if configs := lab.project.ConfigNames(); configs != "" {
		t.Fatalf("destroy left the configs %s", configs)
	}
}

func TestAccGroupSurvivesKillAndInterrupt(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b", "c", "d")
	three := lab.servers("a", "b", "c")
	lab.Write(groupBlock(1, three, "batch_size = 1"))
	release := lab.set("hold", "b")
	lab.applyUntil("b CREATE 1").Kill()
	lab.ran("a CREATE 1", "b CREATE 1")
	release()

	release = lab.set("hold", "c")
	apply := lab.applyUntil("c CREATE 1")
	apply.Interrupt()
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, "was interrupted", "Still running (1): c", "not in state")
	lab.expectUnsaved()
	release()
	lab.Apply()
	lab.ran("c CREATE 1")

	// State never hears of the server that this update adds, and the next configuration no longer has it.
	lab.Write(groupBlock(1, lab.servers("a", "b", "c", "d"), "batch_size = 1"))
	release = lab.set("hold", "d")
	lab.applyUntil("d CREATE 1").Kill()
	lab.ran("d CREATE 1")
	release()

	lab.Write(groupBlock(2, three, "batch_size = 1"))
	release = lab.set("hold", "a")
	lab.applyUntil("a UPDATE 2").Kill()
	release()
	release = lab.set("hold", "b")
	apply = lab.applyUntil("b UPDATE 2")
	apply.Interrupt()
	printed, _ = apply.Wait()
	acctest.Contains(t, printed, `Warning: The rollout of "app" was interrupted`)
	lab.Expect(groupAddress, "remaining", `{"b":"in progress","c":"outdated","d":"removed"}`)
	release()
	lab.Apply()
	lab.ran("a UPDATE 2", "b UPDATE 2", "c UPDATE 2")
	lab.expectDeployments(3)
	lab.PlanIsEmpty()
}

func TestAccGroupFollowsItsServers(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t)
	write := func(machines, servers string) {
		lab.Write(groupBlock(1, withDelete, "servers = "+servers, `instance_ids = { b = terraform_data.b.output }`), `
resource "heat_node" "n" {
  for_each      = toset(`+machines+`)
  name          = each.key
  poll_interval = "1s"
}
variable "b" { default = "i-1" }
resource "terraform_data" "b" { input = var.b }
resource "terraform_data" "all" { input = { for label, node in heat_node.n : label => node.id } }
output "a" { value = try(`+groupAddress+`.results.a.outputs.page, null) }`)
	}
	const byLabel = "{ for label, node in heat_node.n : label => node.id }"
	applyAndBoot := func(instanceIDs map[string]string) string {
		t.Helper()
		apply := lab.Start("apply", "-auto-approve")
		for label, instanceID := range instanceIDs {
			lab.boot(label, instanceID)
		}
		printed, code := apply.Wait()
		if code != 0 {
			t.Fatalf("the apply exited with %d", code)
		}
		return printed
	}
	write(`["a", "b", "c"]`, "terraform_data.all.output")
	applyAndBoot(map[string]string{"a": "", "b": "i-1", "c": ""})
	lab.ran("a CREATE 1", "b CREATE 1", "c CREATE 1")
	id := lab.Attr(groupAddress, "id")

	write(`["a", "b", "d"]`, byLabel)
	printed := applyAndBoot(map[string]string{"d": ""})
	acctest.Contains(t, printed, "[c (removal)] DELETE did not run", "create_before_destroy")
	acctest.Lacks(t, printed, "Changes to Outputs")
	lab.ran("d CREATE 1")

	lab.rebuild("d")
	acctest.Must(t, lab.project.Heat.DeleteDeployment(context.Background(), lab.Attr(groupAddress, "results", "b", "id")))
	printed = lab.Apply()
	acctest.Contains(t, printed, `"b" = "missing"`, `"d" = "rebuilt"`)
	acctest.Lacks(t, printed, "Changes to Outputs")
	lab.ran("b CREATE 1", "d CREATE 1")

	// As with create_before_destroy, the old machine is still there for its DELETE.
	acctest.StartAgent(t, lab.made["b"].AgentConfig, "i-2")
	lab.Env = append(lab.Env, "TF_VAR_b=i-2")
	acctest.Lacks(t, lab.Apply(), "Changes to Outputs")
	lab.ran("b DELETE 1", "b CREATE 1")

	lab.Env = append(lab.Env, "TF_VAR_disk=-ssd")
	lab.Apply()
	lab.ran("a DELETE 1", "a CREATE 1-ssd", "b DELETE 1", "b CREATE 1-ssd", "d DELETE 1", "d CREATE 1-ssd")

	write(`["a", "b", "d"]`, `{ a = heat_node.n["d"].id, b = heat_node.n["b"].id, z = heat_node.n["a"].id }`)
	machines := func(labels string) {
		lab.WriteFile("machines.tf", `
resource "terraform_data" "machine" {
  for_each = toset(`+labels+`)
  input    = heat_node.n[each.key].id
  lifecycle { create_before_destroy = true }
}`)
	}
	machines(`["a", "b", "d"]`)
	acctest.Contains(t, lab.Apply(), `"a-1" -> "d-1"`)
	lab.ran()

	// A machine's create_before_destroy keeps its node until the group has run DELETE there.
	write(`["a", "b"]`, `{ b = heat_node.n["b"].id, z = heat_node.n["a"].id }`)
	machines(`["a", "b"]`)
	acctest.Lacks(t, lab.Apply(), "DELETE did not run")
	lab.ran("d DELETE 1-ssd")
	lab.Expect(groupAddress, "id", id)
	lab.PlanIsEmpty()
}

func TestAccGroupImportAndTakeOver(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b")
	group, owned := groupBlock(1, lab.servers("a", "b"), withDelete, "triggers = { at = 1 }"), lab.project.Provider(`owner = "pipeline"`)
	lab.Write(owned, group)
	lab.Apply()
	lab.ran("a CREATE 1", "b CREATE 1")
	id := lab.Attr(groupAddress, "id")

	lab.Run(0, "state", "rm", groupAddress)
	lab.Write(group)
	lab.ApplyFails(`a deployment group named "app" already exists`, fmt.Sprintf("id = %q", id))
	lab.Write(owned, group)
	for _, key := range []string{id, "app"} {
		lab.Run(0, "import", groupAddress, key)
		lab.Expect(groupAddress, "id", id)
		lab.Expect(groupAddress, "results.b.outputs.page", "b-1")
		if key == id {
			lab.PlanIsEmpty()
			lab.Run(0, "state", "rm", groupAddress)
		}
	}

	// The new group takes the deployments over, and the old one's destroy leaves them alone.
	lab.Write(owned, groupBlock(1, lab.servers("a", "b"), withDelete, "triggers = { at = 1 }", "lifecycle { create_before_destroy = true }"))
	acctest.Contains(t, lab.Apply("-replace", groupAddress), "1 added, 0 changed, 1 destroyed")
	lab.ran()
	lab.expectDeployments(2)
	lab.PlanIsEmpty()

	// A second state with the same owner takes them in turn. The first is told, its apply is refused, and its destroy leaves them.
	first := lab.Workspace
	lab.Workspace = lab.project.Workspace()
	acctest.Must(t, os.CopyFS(lab.Dir+"/copy", os.DirFS(first.Dir)))
	lab.Dir += "/copy"
	acctest.Must(t, os.Remove(filepath.Join(lab.Dir, "terraform.tfstate")))
	lab.Apply()
	first.PlanChanges("has taken this deployment over", `"a" = "taken over"`)
	for range 2 { // the refusal outlasts a refresh
		first.ApplyFails("nothing was run, because of the deployment on a, b", "has taken it over")
	}
	first.Destroy()
	lab.ran()
	lab.expectDeployments(2)
	lab.PlanIsEmpty()
}

func TestAccGroupOnServersThatHeatManages(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "node")
	server := lab.project.NewServer()
	acctest.Must(t, os.WriteFile(filepath.Join(lab.control, server.ID), []byte("stack"), 0o600))
	acctest.StartAgent(t, fmt.Sprintf(`{"os-collect-config": {"collectors": ["request"], "polling_interval": 1, "request": {"metadata_url": %q}}}`, server.MetadataURL), "")
	servers := fmt.Sprintf("servers = { node = %q, stack = %q }", lab.made["node"].ID, server.ID)
	for release, action := range []string{"CREATE", "UPDATE"} {
		lab.Write(groupBlock(release, servers, withDelete))
		lab.Apply()
		lab.ran(fmt.Sprint("node ", action, " ", release), fmt.Sprint("stack ", action, " ", release))
		lab.Expect(groupAddress, "results.stack.outputs.page", fmt.Sprint("stack-", release))
	}
	lab.PlanIsEmpty()
	lab.WriteFile("single.tf", acctest.ImportBlock("heat_software_deployment.single", "app")+`
resource "heat_software_deployment" "single" {
  name      = "app"
  server_id = "any"
  config_id = heat_software_config.app.id
}`)
	lab.PlanFails(`2 deployments are named "app", so give an id`, "on server "+server.ID)
	lab.WriteFile("single.tf", "")
	lab.Destroy()
	lab.ran("node DELETE 1", "stack DELETE 1")
	if left := lab.project.SwiftNames("", "heat-run-"); len(left) > 0 || lab.project.ConfigNames() != "" {
		t.Fatalf("destroy left the containers %v and the configs %q", left, lab.project.ConfigNames())
	}
}

func TestAccGroupPinsAKeyForEachServer(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b")
	write := func(version int) {
		lab.Write(groupBlock(1, lab.servers("a", "b"), "batch_size = 1",
			fmt.Sprintf("secret_inputs_wo = { password = \"hunter-%d\" }\nsecret_inputs_wo_version = %[1]d", version)))
	}
	read := func(path ...string) string {
		text, err := os.ReadFile(filepath.Join(path...))
		acctest.Must(t, err)
		return string(text)
	}
	write(1)
	lab.Apply()
	lab.ran("a CREATE 1", "b CREATE 1")
	acctest.Contains(t, read(lab.control, "password-b"), "hunter-1")
	pinned := lab.Attr(groupAddress, "results", "b", "key_fingerprint")
	if pinned == lab.Attr(groupAddress, "results", "a", "key_fingerprint") {
		t.Fatalf("both servers are pinned to %q", pinned)
	}

	lab.rebuild("b")
	lab.ApplyFails("Failed (1): b", "are pinned to "+pinned, "No secret was sent")
	lab.ran()
	lab.Expect(groupAddress, "results.b.key_fingerprint", pinned)

	// The new version releases the pin, and still does when the rollout reaches that server one apply later.
	write(2)
	repair := lab.set("fail", "a")
	lab.ApplyFails("Not tried (1): b")
	repair()
	lab.Apply()
	lab.ran("a UPDATE 1", "a UPDATE 1", "b CREATE 1")
	acctest.Contains(t, read(lab.control, "password-b"), "hunter-2")
	acctest.Lacks(t, read(lab.Dir, "terraform.tfstate"), "hunter-", pinned)
	acctest.Contains(t, lab.Attr(groupAddress, "results", "b", "key_fingerprint"), pinned[:7])
}

func TestAccGroupWithSilentServers(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b")
	lab.agents["a"].Kill()
	lab.agents["b"].Kill()
	// Each server has the whole timeout, so the second has its turn although the first has used that up.
	lab.Write(groupBlock(1, lab.servers("a", "b"), "batch_size = 1", "max_failures = 1", `timeouts { create = "1s" }`))
	lab.ApplyFails("2 failed, and max_failures is 1", "Failed (2): a, b")

	servers := fmt.Sprintf(`servers = { a = %q, b = %q, nowhere = "typo" }`, lab.made["a"].ID, lab.made["b"].ID)
	lab.Write(groupBlock(1, servers, "max_failures = 1", "wait = false"))
	acctest.Contains(t, lab.Apply(), "Failed (1): nowhere", `"typo" is neither a heat_node`)
	lab.Expect(groupAddress, "results.nowhere.status", "NOT_STARTED")
	lab.Write(groupBlock(1, lab.servers("a", "b"), "wait = false"))
	lab.Apply()
	lab.Expect(groupAddress, "results.a.status", "IN_PROGRESS")
	lab.PlanIsEmpty()

	lab.set("fail", "b")
	lab.agents["a"].Restart()
	lab.agents["b"].Restart()
	var printed string
	acctest.Eventually(t, "a refresh finds both results", func() bool {
		printed += lab.Apply("-refresh-only")
		return lab.Attr(groupAddress, "results", "a", "status")+lab.Attr(groupAddress, "results", "b", "status") == "COMPLETEFAILED"
	})
	acctest.Contains(t, printed, "no space on b")
	lab.Expect(groupAddress, "remaining", `{"b":"failed"}`)
	lab.ran("a CREATE 1", "b CREATE 1")
}

func TestAccGroupRefusesBadArguments(t *testing.T) {
	t.Parallel()
	workspace := acctest.NewWorkspace(t)
	var blocks, phrases []string
	for arguments, phrase := range map[string]string{
		`servers = { a = null }`:                                 "null value",
		"servers = { web = \"1\" }\ninstance_ids = { wbe = 1 }":  `has the label "wbe", which servers lacks`,
		"servers = {}\nrun_as = \"shop\"":                        "run_as cannot go with config_id",
		"servers = { a = 1 }\nserver_input_values = { a = 1 }":   "it must be an object",
		"servers = {}\nbatch_size = 0":                           "batch_size value must be between 1 and 5000",
		"servers = {}\nmax_failures = -1":                        "max_failures value must be between 0 and 5000",
		"servers = {}\npause = 30":                               "pause must be a duration",
		"servers = {}\nsecret_inputs_wo = { password = \"pw\" }": "needs secret_inputs_wo_version",
	} {
		blocks = append(blocks, fmt.Sprintf("resource \"heat_software_deployment_group\" \"g%d\" {\nname = \"g\"\nconfig_id = \"c\"\n%s\n}", len(blocks), arguments))
		phrases = append(phrases, phrase)
	}
	workspace.Write(blocks...)
	acctest.Contains(t, workspace.Run(1, "validate"), phrases...)

	workspace.Write(`resource "heat_software_deployment_group" "twice" {`, `name = "g"`, `config_id = "c"`, `servers = { a = "1", b = "1" }`, "}")
	workspace.PlanFails(`the same server under the labels "a" and "b"`)
}
