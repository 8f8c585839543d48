//go:build linux && acceptance

package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// everySignal has one server and a deployment for each signal transport. The output "results" holds what they sent back.
const everySignal = `
heat_template_version: 2018-08-31
parameters:
  transport: {type: string}
  port: {type: number, default: 80}
resources:
  server: {type: OS::Heat::DeployedServer, properties: {software_config_transport: {get_param: transport}}}
  config:
    type: OS::Heat::SoftwareConfig
    properties:
      group: script
      inputs: [{name: port, type: Number, default: {get_param: port}}]
      outputs: [{name: echo}, {name: problem, error_output: true}]
      config: |
        #!/bin/sh
        echo "$deploy_resource_name" >> "$HOST/ran"
        printf %s "$deploy_signal_transport:$port:é" > "$heat_outputs_path.echo"
        touch "$heat_outputs_path.problem"
  cfn: {type: OS::Heat::SoftwareDeployment, properties: {<<: &run {server: {get_resource: server}, config: {get_resource: config}}, signal_transport: CFN_SIGNAL}}
  heat: {type: OS::Heat::SoftwareDeployment, properties: {<<: *run, signal_transport: HEAT_SIGNAL, input_values: {port: 8080}}}
  none: {type: OS::Heat::SoftwareDeployment, properties: {<<: *run, signal_transport: NO_SIGNAL}}
  swift: {type: OS::Heat::SoftwareDeployment, properties: {<<: *run, signal_transport: TEMP_URL_SIGNAL}}
outputs:
  results: {value: {list_join: [" ", [{get_attr: [cfn, echo]}, {get_attr: [heat, echo]}, {get_attr: [swift, echo]}]]}}
`

// oneScript deploys a script to a server of another stack.
const oneScript = `
heat_template_version: 2018-08-31
parameters:
  server: {type: string}
  script: {type: string}
resources:
  config: {type: OS::Heat::SoftwareConfig, properties: {group: script, config: {get_param: script}}}
  run: {type: OS::Heat::SoftwareDeployment, properties: {server: {get_param: server}, config: {get_resource: config}}}
outputs:
  stdout: {value: {get_attr: [run, deploy_stdout]}}
`

func deployScript(project *acctest.Project, serverID, script string) acctest.HeatStack {
	return project.CreateStack(oneScript, map[string]any{"parameters": map[string]string{"server": serverID, "script": "#!/bin/sh\n" + script}})
}

// serverMetadata waits for the metadata of a stack's server to list some deployments. Heat gives a Nova server the same at boot.
func serverMetadata(t *testing.T, stack acctest.HeatStack, deployments int) json.RawMessage {
	var reply struct{ Metadata json.RawMessage }
	acctest.Eventually(t, "the server has its metadata", func() bool {
		time.Sleep(300 * time.Millisecond)
		var content struct {
			Deployments []wire.Config
			wire.AgentConfig
		}
		return stack.Get(&reply, "resources", "server", "metadata") && json.Unmarshal(reply.Metadata, &content) == nil &&
			len(content.Collect.Collectors) > 0 && len(content.Deployments) >= deployments
	})
	return reply.Metadata
}

// asINI renders boot metadata as os-collect-config's own file.
func asINI(t *testing.T, metadata json.RawMessage, collector string) string {
	var content struct {
		Collect map[string]json.RawMessage `json:"os-collect-config"`
	}
	var settings map[string]string
	must(t, json.Unmarshal(metadata, &content))
	must(t, json.Unmarshal(content.Collect[collector], &settings))
	text := fmt.Sprintf("[DEFAULT]\npolling_interval = 2\ncollectors = %s\n\n[%[1]s]\n", collector)
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		text += key + " = " + settings[key] + "\n"
	}
	return text
}

func TestAccStacksCompleteWithEachCollectorAndSignal(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	// Heat makes the account's temp URL key at first use, and two stacks that race to do so could break each other's URLs.
	project.MakeHeatsKey()
	for collector, transport := range map[string]string{"request": "POLL_TEMP_URL", "heat": "POLL_SERVER_HEAT", "cfn": "POLL_SERVER_CFN", "local": "POLL_TEMP_URL"} {
		stack := project.CreateStack(everySignal, map[string]any{"parameters": map[string]string{"transport": transport}})
		t.Run(collector, func(t *testing.T) {
			t.Parallel()
			h := newHost(t, "")
			switch collector {
			case "local":
				h.write(configFile, `{"os-collect-config": {"collectors": ["local"]}}`)
				h.write("var/lib/os-collect-config/local-data/heat", string(serverMetadata(t, stack, 4)))
			case "cfn":
				h.write("etc/os-collect-config.conf", asINI(t, serverMetadata(t, stack, 0), collector))
			default:
				h.write("var/lib/heat-cfntools/cfn-init-data", string(serverMetadata(t, stack, 0)))
			}
			h.start()
			equal(t, "outputs", stack.Await("CREATE_COMPLETE").Outputs["results"], "CFN_SIGNAL:80:é HEAT_SIGNAL:8080:é TEMP_URL_SIGNAL:80:é")
			eventually(t, "the run that sends no signal", func() bool { return strings.Contains(h.read("ran"), "none") })
			h.stop()
			h.once()
			equal(t, "runs", strings.Join(slices.Sorted(strings.FieldsSeq(h.read("ran"))), " "), "cfn heat none swift")
			if collector == "request" {
				h.start()
				project.Do(openstack.Orchestration, openstack.Request{
					Method: http.MethodPatch, Path: []string{"stacks", stack.Name, stack.ID}, JSON: map[string]any{"parameters": map[string]int{"port": 81}},
				})
				equal(t, "outputs", stack.Await("UPDATE_COMPLETE").Outputs["results"], "CFN_SIGNAL:81:é HEAT_SIGNAL:8080:é TEMP_URL_SIGNAL:81:é")
			}
			status, _ := h.cli("status")
			contains(t, strings.Join(strings.Fields(status), " "), "Collectors: "+collector)
		})
	}
}

func TestAccTheStockAgentServesTheProviderAndIsThenReplaced(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	server := project.NewServer()
	stock := acctest.StartStockAgent(t, server.MetadataURL, 500*time.Millisecond)
	h := newHost(t, "")
	workspace := project.Workspace()
	apply := func(word string) {
		t.Helper()
		workspace.Write(fmt.Sprintf(`
resource "heat_software_config" "say" {
  name    = "say"
  group   = "script"
  config  = "#!/bin/sh\necho $word >> \"$record\"; printf %%s \"$word\" > \"$heat_outputs_path.said\""
  inputs  = { word = {}, record = { default = %q } }
  outputs = { said = {} }
}
resource "heat_software_deployment" "say" {
  name         = "say"
  server_id    = %q
  config_id    = heat_software_config.say.id
  input_values = { word = %q }
}`, h.path("ran"), server.ID, word))
		workspace.Apply()
		workspace.Expect("heat_software_deployment.say", "outputs.said", word)
	}
	apply("stock")
	workspace.PlanIsEmpty()

	// The server's metadata still lists that deployment. The new agent finds the old one's configuration and record.
	stock.Kill()
	h.flags = []string{"--root", stock.Dir}
	h.once()
	equal(t, "runs after the swap", h.read("ran"), "stock\n")
	h.start()
	apply("ours")
	equal(t, "runs", h.read("ran"), "stock\nours\n")
	workspace.Destroy()
}
