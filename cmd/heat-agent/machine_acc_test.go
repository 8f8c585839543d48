//go:build linux && acceptance

package main

import (
	"encoding/json"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func readText(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// bootFromExample follows examples/heat-template, with a lab machine for the Nova server.
func bootFromExample(t *testing.T, project *acctest.Project) (acctest.HeatStack, *acctest.Machine) {
	example := filepath.Join(releasetest.Root(t), "examples", "heat-template")
	workspace := project.Workspace()
	mirror := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(workspace.Dir, "dist"))))
	t.Cleanup(mirror.Close)
	workspace.WriteFile("versions.tf", "")
	workspace.Write(readText(t, filepath.Join(example, "main.tf")))
	workspace.Apply("-var", "agent_url="+mirror.URL+"/heat-agent")

	stack := project.CreateStack(readText(t, filepath.Join(example, "server.yaml")), map[string]any{
		"parameters":  map[string]string{"agent_boot": workspace.Attr("heat_software_config.agent_boot", "id"), "image": "-", "flavor": "-", "network": "-"},
		"environment": map[string]any{"resource_registry": map[string]string{"OS::Nova::Server": "nova_server.yaml"}},
		"files":       map[string]string{"nova_server.yaml": readText(t, "testdata/nova_server.yaml")},
	})
	var server struct {
		Resource struct {
			Attributes struct {
				UserData string          `json:"user_data"`
				Format   string          `json:"user_data_format"`
				Collect  json.RawMessage `json:"os_collect_config"`
			}
		}
	}
	given := &server.Resource.Attributes
	acctest.Eventually(t, "the server exists", func() bool {
		time.Sleep(400 * time.Millisecond)
		return stack.Get(&server, "resources", "server") && strings.Contains(string(given.Collect), "temp_url_sig")
	})
	part, err := project.Heat.GetConfig(t.Context(), given.UserData)
	must(t, err)
	bundle := exec.Command("/usr/bin/python3", "testdata/user_data.py", `{"os-collect-config":`+string(given.Collect)+`}`, wire.Text(part.Config), given.Format)
	bundle.Stderr = os.Stderr
	userData, err := bundle.Output()
	must(t, err)
	return stack, acctest.Boot(t, userData, mirror.Listener.Addr().(*net.TCPAddr).Port)
}

func TestAccAMachineFromAHeatTemplateRebootsAndLosesPower(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	stack, machine := bootFromExample(t, project)
	outputs := stack.Await("CREATE_COMPLETE").Outputs
	equal(t, "greeting", outputs["greeting"], "Hello, world, from "+strings.TrimSpace(machine.Shell("hostname")))

	// /run is emptied by a real reboot only.
	rebooted := deployScript(project, outputs["server_id"], `
		echo "attempt $deploy_attempt" | tee -a /root/ran
		[ "$deploy_attempt" = 2 ] || { touch /run/before; exit 194; }
		test ! -e /run/before`)
	equal(t, "stdout", rebooted.Await("CREATE_COMPLETE").Outputs["stdout"], "attempt 1\nattempt 2\n")

	cut := deployScript(project, outputs["server_id"], "echo halfway | tee -a /root/ran; sleep 600")
	acctest.Eventually(t, "the script runs", func() bool { return strings.Contains(machine.Shell("heat-agent logs"), "halfway") })
	machine.Do("cut")
	machine.Do("start")
	contains(t, cut.Await("CREATE_FAILED").Reason, "deploy_status_code")
	equal(t, "runs", machine.Shell("cat /root/ran"), "attempt 1\nattempt 2\nhalfway\n")
	contains(t, machine.Shell("heat-agent status"), "/var/lib/heat-cfntools/cfn-init-data", "interrupted: the agent or its machine stopped")
}
