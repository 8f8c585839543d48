//go:build acceptance

package node_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const readyAddress = "heat_node_ready.web"

func readyBlock(lines ...string) string {
	return fmt.Sprintf("resource \"heat_node_ready\" \"web\" {\nserver_id = heat_node.web.id\n%s\n}\n", strings.Join(lines, "\n"))
}

// bundleOf returns a node, and a bundle of its user data and more parts.
func bundleOf(parts ...string) string {
	return acctest.NodeWith(`name = "web"`, `poll_interval = "1s"`, "agent = data.heat_agent.linux.artifact") + fmt.Sprintf(`
resource "heat_multipart_mime" "web" {
  name  = "web"
  parts = concat([heat_node.web.user_data], %s)
}`, wire.Encode(parts))
}

func instanceOf(machine *acctest.Machine) string {
	return fmt.Sprintf("instance_id = %q", strings.TrimSpace(machine.Shell("cat /var/lib/cloud/data/instance-id")))
}

// applyUntil starts an apply, which must still be waiting when it has printed a phrase.
func applyUntil(t *testing.T, w *acctest.Workspace, phrase string) *acctest.Process {
	t.Helper()
	apply := w.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the apply prints "+phrase, func() bool { return strings.Contains(apply.Output(), phrase) || apply.Exited() })
	if apply.Exited() {
		t.Fatalf("the apply did not wait:\n%s", apply.Output())
	}
	return apply
}

func onEachCloudInit(t *testing.T, test func(t *testing.T, suite string)) {
	t.Parallel()
	for version, suite := range map[string]string{"22.4": "bookworm", "25": "trixie"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, suite)
		})
	}
}

func TestAccReadyWaitsForASlowCloudInitAndWarnsOfADegradedOne(t *testing.T) {
	onEachCloudInit(t, func(t *testing.T, suite string) {
		project := acctest.NewProject(t)
		w := project.Workspace()
		base := bundleOf("#cloud-config\nwrite_files: [{content: lost}]\n", "#!/bin/sh\nuntil [ -e /go ]; do sleep 0.2; done\n")
		w.Write(base)
		w.Apply()
		machine := acctest.PowerOn(t, suite, []byte(w.Attr("heat_multipart_mime.web", "rendered")))
		instance := instanceOf(machine)
		acctest.Eventually(t, "the agent says that cloud-init is running", func() bool {
			status, _ := project.Nodes().Status(t.Context(), w.Attr(acctest.WebNode, "id"))
			return status != nil && status.CloudInit != nil && status.CloudInit.Status == wire.CloudInitRunning
		})
		w.Write(base, readyBlock(instance))
		apply := applyUntil(t, w, "10s elapsed")
		machine.Shell("touch /go")
		printed, _ := apply.Wait()
		acctest.Contains(t, printed, "Apply complete", `Warning: cloud-init is degraded on node "web"`, "No path provided to write")
		w.Expect(readyAddress, "cloud_init_status", "degraded")
		w.Expect(readyAddress, "hostname", machine.Name)
		keys := strings.Split(strings.TrimSpace(machine.Shell("cut -d ' ' -f 1,2 /etc/ssh/ssh_host_*_key.pub")), "\n")
		w.Expect(readyAddress, "ssh_host_keys", string(wire.Encode(keys)))
		w.PlanIsEmpty()
	})
}

const runsAfterTheFailure = `
resource "heat_software_config" "exit" {
  name   = "exit"
  inputs = { code = {} }
  config = "#!/bin/sh\nexit $code"
}
resource "heat_software_deployment" "exit" {
  for_each     = { good = 0, bad = 3 }
  name         = each.key
  server_id    = heat_node.web.id
  config_id    = heat_software_config.exit.id
  input_values = { code = each.value }
}
resource "heat_software_deployment_group" "all" {
  name         = "all"
  servers      = { web = heat_node.web.id }
  config_id    = heat_software_config.exit.id
  input_values = { code = 0 }
}`

func TestAccAFailedCloudInitFailsReadyAndWarnsDeployments(t *testing.T) {
	onEachCloudInit(t, func(t *testing.T, suite string) {
		project := acctest.NewProject(t)
		w := project.Workspace()
		base := bundleOf("#!/bin/sh\nDB_PASSWORD=plumtart\necho cannot log in with $DB_PASSWORD\ncat /etc/heat-agent/config.json\nexit 7\n")
		w.Write(base)
		w.Apply()
		machine := acctest.PowerOn(t, suite, []byte(w.Attr("heat_multipart_mime.web", "rendered")))
		w.Write(base, readyBlock(instanceOf(machine)), runsAfterTheFailure)
		printed := w.ApplyFails("The machine is not ready", "CREATE ran although cloud-init failed",
			`Deployment group "all" ran CREATE where cloud-init failed`, "with exit code 3", "Before the run, cloud-init failed")
		if strings.Count(printed, "cannot log in with ***") != 4 || strings.Count(printed, "Runparts: 1 failures") != 4 {
			t.Errorf("the four messages do not all have the module and its output:\n%s", printed)
		}
		acctest.Lacks(t, printed, "plumtart", acctest.Signature())

		machine.Do("reboot") // after which cloud-init says that all is well
		w.Write(base, readyBlock(instanceOf(machine)), `data "heat_node" "web" { id = heat_node.web.id }`)
		w.ApplyFails("failed before the machine rebooted", "cannot log in with ***")
		w.Expect("data.heat_node.web", "cloud_init_status", "error")
		acctest.Contains(t, w.Attr("data.heat_node.web", "cloud_init_errors", "0"), "scripts", "user: ")
	})
}

func TestAccAMachineThatCannotStartItsAgentFailsOnlyItsOwnWaits(t *testing.T) {
	t.Parallel()
	otherArch := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	for cause, agent := range map[string]string{"the agent does not run on this": "agent = data.heat_agent.other.artifact", "the image has no heat-agent": ""} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			w := acctest.NewProject(t).Workspace()
			base := acctest.NodeWith(`name = "web"`, agent) + fmt.Sprintf(`
data "heat_agent" "other" { arch = %q }
resource "heat_software_config" "idle" {
  name   = "idle"
  inputs = { token = { default = "" } }
  config = "#!/bin/sh\ntrue"
}`, otherArch)
			waits := func(instance string) string {
				return readyBlock(instance) + fmt.Sprintf(`
resource "heat_software_deployment" "idle" {
  for_each                 = toset(["plain", "sealed"])
  name                     = each.key
  server_id                = heat_node.web.id
  config_id                = heat_software_config.idle.id
  secret_inputs_wo         = each.key == "sealed" ? { token = "plum" } : {}
  secret_inputs_wo_version = 1
  %s
}`, instance)
			}
			w.Write(base)
			w.Apply()
			machine := acctest.Boot(t, []byte(w.Attr(acctest.WebNode, "user_data")))
			w.Write(base, waits(instanceOf(machine)))
			w.ApplyFails(cause, "has no agent. The machine cannot start", "has no key to seal the secret inputs to", `CREATE of deployment "plain" failed`)
			if agent != "" {
				return
			}

			w.Write(base, waits(`instance_id = "successor"`))
			apply := applyUntil(t, w, "20s elapsed") // through several of the old machine's reports
			machine.Do("cut")
			acctest.StartAgent(t, w.Attr(acctest.WebNode, "agent_config"), "successor")
			printed, _ := apply.Wait()
			acctest.Contains(t, printed, "Apply complete")
		})
	}
}

func TestAccReadyIsPlannedAgainForARebuiltMachine(t *testing.T) {
	t.Parallel()
	w := acctest.NewProject(t).Workspace()
	write := func(lines ...string) {
		w.Write(acctest.WebNodeBlock, readyBlock(append(lines, `instance_id = "i-1"`)...))
	}
	w.Write(acctest.WebNodeBlock, `resource "heat_node_ready" "lost" { server_id = "i-1" }`)
	w.ApplyFails(`server_id "i-1" is not the id of a heat_node`)
	start := func() *acctest.Agent { return acctest.StartAgent(t, w.Attr(acctest.WebNode, "agent_config"), "i-1") }
	agent := start()
	write("triggers = { image = 12 }")
	w.Apply()
	w.Expect(readyAddress, "cloud_init_status", "absent")
	w.Expect(readyAddress, "ssh_host_keys", "[]")
	first := w.Attr(readyAddress, "id")

	t.Log("the status from before a rebuild is not believed")
	agent.Kill()
	write("triggers = { image = 12 }", `timeouts { create = "3s" }`)
	acctest.Contains(t, w.Apply(), "0 added, 1 changed")
	write("triggers = { image = 13 }", `timeouts { create = "3s" }`)
	w.ApplyFails("The machine is not ready", "timed out")
	write("triggers = { image = 13 }")
	agent = start()
	w.Apply()
	if w.Attr(readyAddress, "id") == first {
		t.Error("the id has not changed with the disk")
	}
	w.PlanIsEmpty()

	t.Log("a rebuild outside Terraform")
	agent.Kill()
	start()
	acctest.Eventually(t, "a plan sees it", func() bool {
		return strings.Contains(w.Run(0, "plan"), readyAddress+" will be created")
	})
}
