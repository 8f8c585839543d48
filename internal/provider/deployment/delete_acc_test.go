//go:build acceptance

package deployment_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

const continueAfterDelete = `on_delete_failure = "continue"`

func (r *siteRig) awaitStatus(what string, holds func(running, instanceID string) bool) {
	acctest.Eventually(r.t, what, func() bool {
		status, _ := r.project.Nodes().Status(r.t.Context(), r.node.ID)
		return status != nil && holds(status.Running, status.InstanceID)
	})
}

func TestAccDeleteThatTimesOutOnABusyNodeFails(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	r.site(withDelete, `timeouts { delete = "30s" }`)
	r.Apply()
	r.mark("hold")
	r.WriteFile("long.tf", fmt.Sprintf(`
resource "heat_software_deployment" "long" {
  name      = "long"
  server_id = %q
  config_id = heat_software_config.site.id
  wait      = false
}`, r.node.ID))
	r.Apply()
	r.awaitStatus("the node is busy", func(running, _ string) bool { return running == "long" })
	acctest.Contains(t, r.Run(1, "destroy", "-auto-approve", "-target="+siteAddress), `DELETE of deployment "site" failed`, `was busy with "long"`, "stays in state")
	r.unmark("hold")
	r.Destroy()
	r.expectRuns("CREATE none, CREATE none, DELETE none")
}

func TestAccDeleteThatTheStockAgentDoesNotAnswerFails(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t)
	server := lab.Project.NewServer()
	agent := acctest.StartStockAgent(t, server.MetadataURL, 200*time.Millisecond)
	lab.Write(lab.Project.Provider(), lab.NoteConfig(1), acctest.OnServer(fmt.Sprintf("%q", server.ID), "site", withDelete, `timeouts { delete = "30s" }`))
	lab.Apply()
	agent.Kill()
	acctest.Contains(t, lab.Run(1, "destroy", "-auto-approve"), `DELETE of deployment "site" failed`, "no signal came", "stays in state")
	acctest.StartStockAgent(t, server.MetadataURL, 200*time.Millisecond)
	lab.Destroy()
	lab.ExpectRuns("site CREATE 1", "site DELETE 1")
	if left := lab.Project.ConfigNames(); left != "" {
		t.Fatalf("left behind: %s", left)
	}
}

func TestAccDeleteDoesNotWaitForAMachineThatWasReplaced(t *testing.T) {
	r := newSiteRig(t)
	old := r.startAgent("i-1")
	r.site(withDelete, `instance_id = "i-1"`)
	r.Apply()
	old.Kill()
	r.startAgent("i-2")
	r.awaitStatus("the new machine reports", func(_, instanceID string) bool { return instanceID == "i-2" })
	r.site(withDelete, `instance_id = "i-2"`)
	printed := r.Apply()
	acctest.Contains(t, printed, `DELETE of deployment "site" was withdrawn`, `has the instance id "i-2"`)
	acctest.Lacks(t, printed, "Timed out")
	r.expectRuns("CREATE none, CREATE none")
}

func TestAccDeleteIsExcusedWhateverStopsIt(t *testing.T) {
	acctest.Needs(t, acctest.SwiftAPI) // what stops it is a lost temp URL key
	r := newSiteRig(t)
	r.startAgent("")
	r.site(withDelete, `input_values = { word = "text" }`)
	r.Apply()
	r.project.SetSigningKey(r.node.Container(), "another key, which is long enough")
	acctest.Contains(t, r.Run(1, "destroy", "-auto-approve"), "could not be started", "Put the old key back", continueAfterDelete)
	r.site(withDelete, `input_values = { word = "text" }`, continueAfterDelete)
	r.Apply()

	r.inputs = `{ word = { type = "Number" } }`
	r.site(withDelete, `input_values = { word = "text" }`, continueAfterDelete)
	r.ApplyFails(`the input "word" has type Number`)
	acctest.Contains(t, r.Destroy(), "removed without a successful DELETE", "Put the old key back")
	r.expectRuns("CREATE text")
	r.expectStored("")
}

func TestAccANewAddressRunsDeleteAndThenCreate(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web")
	write := func(address string) {
		// The old address is destroyed only after what depends on it, so the create is sure to come first.
		lab.Write(lab.Project.Provider(), acctest.WebNodeBlock, lab.NoteConfig(1),
			strings.Replace(acctest.NoteDeployment("site", 1, withDelete), `"site" {`, fmt.Sprintf("%q {", address), 1),
			acctest.NoteDeployment("after-"+address, 1, withDelete, fmt.Sprintf("depends_on = [heat_software_deployment.%s]", address)),
			fmt.Sprintf(`resource "heat_node" %q { name = "spare" }`, address), fmt.Sprintf(`
resource "heat_software_deployment_group" %q {
  name         = "fleet"
  servers      = { web = heat_node.web.id }
  config_id    = heat_software_config.note.id
  input_values = { value = 1 }
  %s
}`, address, withDelete))
	}
	write("old")
	lab.MustFinish("apply")
	acctest.Must(t, os.Remove(lab.Ledger))
	write("new")
	lab.Apply()
	lab.PlanIsEmpty()
	lab.ExpectRuns("after-old DELETE 1", "site DELETE 1", "fleet DELETE 1", "site CREATE 1", "after-new CREATE 1", "fleet CREATE 1")
	noted, _ := os.ReadFile(lab.Ledger)
	for _, name := range []string{"site", "fleet"} {
		if strings.Index(string(noted), name+" DELETE") > strings.Index(string(noted), name+" CREATE") {
			t.Fatalf("the runs were:\n%s", noted)
		}
	}
}

func TestAccAnEditOfItsStackLeavesAServersDeploymentAlone(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t)
	stack := func(server, note string) string {
		return lab.Project.Provider() + lab.NoteConfig(1) + fmt.Sprintf(`
resource "heat_stack" "s" {
  name     = "s"
  template = jsonencode({
    heat_template_version = "2018-08-31"
    resources = {
      a    = { type = "OS::Heat::DeployedServer", properties = { software_config_transport = "POLL_TEMP_URL" } }
      b    = { type = "OS::Heat::DeployedServer", properties = { software_config_transport = "POLL_TEMP_URL" } }
      note = { type = "OS::Heat::Value", properties = { value = %q } }
    }
    outputs = {
      id = { value = { get_resource = %q } }
      a  = { value = { get_attr = ["a", "os_collect_config", "request", "metadata_url"] } }
      b  = { value = { get_attr = ["b", "os_collect_config", "request", "metadata_url"] } }
    }
  })
}`, note, server)
	}
	lab.Write(stack("a", "one"))
	lab.Apply()
	for _, server := range []string{"a", "b"} {
		acctest.StartStockAgent(t, lab.Attr("heat_stack.s", "outputs", "value", server), 200*time.Millisecond)
	}
	site := acctest.OnServer("heat_stack.s.outputs.id", "site", withDelete, "instance_id = heat_stack.s.outputs.id")
	lab.Write(stack("a", "one"), site)
	lab.Apply()
	id := lab.Attr(siteAddress, "id")

	lab.Write(stack("a", "two"), site)
	acctest.Contains(t, lab.Apply(), " 0 destroyed")
	lab.Expect(siteAddress, "id", id)
	lab.Expect(siteAddress, "outputs.seen", "1")
	lab.ExpectRuns("site CREATE 1")

	lab.Write(stack("b", "two"), site)
	lab.Apply()
	lab.Expect(siteAddress, "server_id", lab.Attr("heat_stack.s", "outputs", "value", "id"))
	lab.ExpectRuns("site CREATE 1", "site DELETE 1", "site CREATE 1")
	lab.PlanIsEmpty()
}

func TestAccAddingOrRemovingInstanceIDRunsNoDelete(t *testing.T) {
	r := newSiteRig(t)
	old := r.startAgent("i-1")
	for _, instance := range []string{"", `instance_id = "i-1"`, ""} {
		r.site(withDelete, instance)
		r.Apply()
		r.expectRuns("CREATE none")
	}
	r.PlanIsEmpty()

	t.Log("one that is added and names a new machine gets CREATE there")
	old.Kill()
	r.site(withDelete, `instance_id = "i-2"`, "wait = false")
	r.Apply()

	t.Log("a pending run does not keep an instance_id that has been removed")
	r.site(withDelete, "wait = false")
	r.Apply()
	r.startAgent("i-3")
	r.awaitRuns("CREATE none, CREATE none")
}

func TestAccATakeOverThatFailsLeadsToNoDelete(t *testing.T) {
	r := newSiteRig(t)
	r.WriteFile("provider.tf", r.project.Provider(acctest.OwnerArgument))
	r.startAgent("")
	r.site(withDelete)
	r.Apply()
	r.Run(0, "state", "rm", siteAddress)
	r.mark("fail")
	r.site(withDelete, `input_values = { word = "two" }`)
	r.ApplyFails(`UPDATE of deployment "site" failed`, "this create is not saved")
	r.unmark("fail")
	r.Apply()
	r.expectRuns("CREATE none, UPDATE two, UPDATE two")

	t.Log("a replacement that fails so leaves the deployment to the state that had it")
	r.mark("fail")
	r.site(withDelete, `input_values = { word = "three" }`, "lifecycle { create_before_destroy = true }")
	r.Run(1, "apply", "-auto-approve", "-replace="+siteAddress)
	r.unmark("fail")
	r.Apply()
	r.expectRuns("CREATE none, UPDATE two, UPDATE two, UPDATE three, UPDATE three")
}
