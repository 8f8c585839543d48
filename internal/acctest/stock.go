package acctest

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

//go:embed stock_command.py
var stockCommand string

// StockAgent is Debian's os-collect-config (package python3-os-collect-config) as a local process.
// Debian has no heat-config, so stock_command.py runs the scripts and signals by URL.
type StockAgent struct {
	*Process
	// Dir stands for the root of a machine: it has etc/os-collect-config.conf and var/lib/heat-config/deployed.
	Dir string
}

// StartStockAgent polls a URL with the request collector and no other, as the default ones call the EC2 metadata
// address. With an interval of 0 it keeps its own pace, which slows from 1 to 30 seconds.
func StartStockAgent(t testing.TB, metadataURL string, interval time.Duration) *StockAgent {
	t.Helper()
	a := &StockAgent{Dir: t.TempDir()}
	config, command := filepath.Join(a.Dir, "etc", "os-collect-config.conf"), filepath.Join(a.Dir, "command.py")
	pace := ""
	if interval > 0 {
		pace = fmt.Sprintf("min_polling_interval = %g\npolling_interval = %[1]g\n", interval.Seconds())
	}
	Must(t, os.MkdirAll(filepath.Dir(config), 0o700))
	Must(t, os.WriteFile(command, []byte(stockCommand), 0o600))
	Must(t, os.WriteFile(config, fmt.Appendf(nil, `[DEFAULT]
collectors = request
command = /usr/bin/python3 command.py
cachedir = %[1]s/cache
backup_cachedir = %[1]s/cache-copy
%[2]s
[request]
metadata_url = %[3]s
`, a.Dir, pace, strings.ReplaceAll(metadataURL, "$", "%24")), 0o600))

	collector := exec.Command("os-collect-config", "--config-file", config, "request")
	collector.Dir, collector.Env = a.Dir, baseEnv()
	a.Process = StartProcess(t, collector)
	return a
}

// Server is a stack's OS::Heat::DeployedServer, which is the lab's stand-in for a server that Heat manages.
type Server struct{ ID, MetadataURL string }

// NewServer makes a stack with one server, which polls a temp URL.
func (p *Project) NewServer() Server {
	p.t.Helper()
	stack := p.CreateStack(`
heat_template_version: 2018-08-31
resources:
  server: {type: OS::Heat::DeployedServer, properties: {software_config_transport: POLL_TEMP_URL}}
outputs:
  id: {value: {get_resource: server}}
  url: {value: {get_attr: [server, os_collect_config, request, metadata_url]}}
`, nil)
	outputs := stack.Await("CREATE_COMPLETE").Outputs
	return Server{outputs["id"], outputs["url"]}
}

// HeatStack is a stack that was made without the provider.
type HeatStack struct {
	project  *Project
	Name, ID string
}

// HeatStackState is a stack's status, and its outputs as wire.Text gives them.
type HeatStackState struct {
	Status, Reason string
	Outputs        map[string]string
}

// CreateStack starts to make a stack. more holds further fields of the request, such as "parameters".
func (p *Project) CreateStack(template string, more map[string]any) HeatStack {
	p.t.Helper()
	name := Name("stack")
	body := map[string]any{"stack_name": name, "template": template}
	maps.Copy(body, more)
	var made struct{ Stack struct{ ID string } }
	p.Do(openstack.Orchestration, openstack.Request{Method: http.MethodPost, Path: []string{"stacks"}, JSON: body, Into: &made})
	return HeatStack{p, name, made.Stack.ID}
}

// Get reads something below the stack's URL, and reports whether it exists.
func (s HeatStack) Get(into any, path ...string) bool {
	s.project.t.Helper()
	response := s.project.Do(openstack.Orchestration, openstack.Request{
		Method: http.MethodGet, Path: append([]string{"stacks", s.Name, s.ID}, path...), AlsoOK: []int{http.StatusNotFound},
	})
	Must(s.project.t, json.Unmarshal(response.Body, into))
	return response.Status == http.StatusOK
}

// Await waits for the stack's action to end, and expects a status.
func (s HeatStack) Await(want string) HeatStackState {
	t := s.project.t
	t.Helper()
	var shown struct {
		Stack struct {
			Status  string `json:"stack_status"`
			Reason  string `json:"stack_status_reason"`
			Outputs []struct {
				Key   string          `json:"output_key"`
				Value json.RawMessage `json:"output_value"`
			}
		}
	}
	Eventually(t, "stack "+s.Name+" is "+want, func() bool {
		time.Sleep(400 * time.Millisecond) // each look resolves the outputs, which is work for Heat
		return s.Get(&shown) && !strings.HasSuffix(shown.Stack.Status, "IN_PROGRESS")
	})
	state := HeatStackState{shown.Stack.Status, shown.Stack.Reason, map[string]string{}}
	if state.Status != want {
		t.Fatalf("stack %s is %s, want %s: %s", s.Name, state.Status, want, state.Reason)
	}
	s.Get(&shown) // Heat may have resolved the outputs before the status changed
	for _, output := range shown.Stack.Outputs {
		state.Outputs[output.Key] = wire.Text(output.Value)
	}
	return state
}
