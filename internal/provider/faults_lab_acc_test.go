//go:build acceptance

package provider_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// faultLab is a project behind a proxy, with real agents that note each run in a ledger.
type faultLab struct {
	*acctest.Workspace
	t       *testing.T
	project *acctest.Project
	proxy   *acctest.Proxy
	ledger  string
	// unbooted names the nodes that get an agent once they exist. None gets a second, so a twin would never answer.
	unbooted []string
}

func newFaultLab(t *testing.T, nodes ...string) *faultLab {
	project := acctest.NewProject(t)
	return &faultLab{acctest.NewWorkspace(t), t, project, project.NewProxy(), filepath.Join(t.TempDir(), "ledger"), slices.Clone(nodes)}
}

func (l *faultLab) bootNodes() {
	l.t.Helper()
	nodes := node.New(l.project.Cloud, l.project.Heat, l.project.Swift, "")
	l.unbooted = slices.DeleteFunc(l.unbooted, func(name string) bool {
		found, err := nodes.Find(context.Background(), name)
		if errors.Is(err, node.ErrGone) {
			return false
		}
		acctest.Must(l.t, err)
		if nodes.CheckKey(context.Background(), found) != nil {
			return false // an agent that is refused backs off
		}
		acctest.StartAgent(l.t, found.AgentConfig, "")
		return true
	})
}

// finish boots nodes while Terraform runs, and returns its output and exit code.
func (l *faultLab) finish(terraform *acctest.Process) (string, int) {
	l.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); len(l.unbooted) > 0 && !terraform.Exited() && time.Now().Before(deadline); {
		time.Sleep(300 * time.Millisecond)
		l.bootNodes()
	}
	defer l.proxy.Settle()
	return terraform.Wait()
}

func (l *faultLab) mustFinish(command string) string {
	l.t.Helper()
	printed, code := l.finish(l.Start(command, "-auto-approve"))
	if code != 0 {
		l.t.Fatal(printed)
	}
	return printed
}

const pipelineNode = `
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "1s"
}
`

func (l *faultLab) noteScript() string {
	return fmt.Sprintf(`#!/bin/sh
echo "$deploy_resource_name $deploy_action $value" >>'%s'
printf %%s "$value" >"$heat_outputs_path.seen"
`, l.ledger)
}

func (l *faultLab) noteConfig(version int) string {
	return fmt.Sprintf(`
resource "heat_software_config" "note" {
  name    = "note"
  config  = %q
  inputs  = { value = {}, token = {} }
  outputs = { seen = {} }
}
`, fmt.Sprint(l.noteScript(), "# version ", version))
}

func noteDeployment(name string, value int, lines ...string) string {
	return fmt.Sprintf(`
resource "heat_software_deployment" %[1]q {
  name         = %[1]q
  server_id    = heat_node.web.id
  config_id    = heat_software_config.note.id
  input_values = { value = %d }
  %s
}
`, name, value, strings.Join(lines, "\n  "))
}

const (
	ownedNodes       = 2
	ownedDeployments = 4
)

var ownedNodeNames = []string{"web", "db"}

// ownedTypes has the types that an owner can take over, and their config.
func (l *faultLab) ownedTypes(version int) string {
	return l.noteConfig(version) +
		noteDeployment("site", version, `actions = ["CREATE", "UPDATE", "DELETE"]`) +
		noteDeployment("sealed", version, `secret_inputs_wo = { token = "not-noted" }`, "secret_inputs_wo_version = 1") + fmt.Sprintf(`
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "%[1]ds"
}
resource "heat_node" "db" {
  name          = "db"
  poll_interval = "1s"
}
resource "heat_software_deployment_group" "fleet" {
  name         = "fleet"
  servers      = { web = heat_node.web.id, db = heat_node.db.id }
  config_id    = heat_software_config.note.id
  input_values = { value = %[1]d }
  actions      = ["CREATE", "UPDATE", "DELETE"]
  batch_size   = 1
}
resource "heat_stack" "app" {
  name       = "app"
  parameters = { value = "v%[1]d" }
  template   = jsonencode({
    heat_template_version = "2018-08-31"
    parameters = { value = { type = "string" } }
    resources  = { thing = { type = "OS::Heat::TestResource", properties = { value = { get_param = "value" } } } }
    outputs    = { value = { value = { get_attr = ["thing", "output"] } } }
  })
}
`, version)
}

// ownedRuns are the runs of ownedTypes after its create (1), its update (2) and its destroy (3).
func ownedRuns(steps int) []string {
	return slices.Concat([][]string{
		{"site CREATE 1", "sealed CREATE 1", "fleet CREATE 1", "fleet CREATE 1"},
		{"site UPDATE 2", "sealed UPDATE 2", "fleet UPDATE 2", "fleet UPDATE 2"},
		{"site DELETE 2", "fleet DELETE 2", "fleet DELETE 2"},
	}[:steps]...)
}

func (l *faultLab) expectOwnedTypes(version int) {
	l.t.Helper()
	l.expectRuns(ownedRuns(version)...)
	l.Expect("heat_software_deployment.site", "outputs.seen", fmt.Sprint(version))
	l.Expect("heat_software_deployment_group.fleet", "results.db.outputs.seen", fmt.Sprint(version))
	l.Expect("heat_stack.app", "outputs.value.value", fmt.Sprint("v", version))
	events, err := l.project.Heat.StackEvents(context.Background(), heat.StackRef{Name: "app", ID: l.Attr("heat_stack.app", "id")}, "", false)
	acctest.Must(l.t, err)
	if events = slices.DeleteFunc(events, func(e heat.StackEvent) bool { return e.Resource != "thing" || !e.Status.InProgress() }); len(events) != version {
		l.t.Fatalf("Heat worked on the stack's resource %d times, want %d: %v", len(events), version, events)
	}
	l.expectPollInterval(version)
}

// expectPollInterval looks at what the agent is told, which state does not show.
func (l *faultLab) expectPollInterval(seconds int) {
	l.t.Helper()
	document, err := l.project.Swift.GetObject(context.Background(), l.Attr("heat_node.web", "container"), "document", wire.MaxDocumentBytes, "")
	acctest.Must(l.t, err)
	acctest.Contains(l.t, string(document.Body), fmt.Sprintf(`"poll_interval_ms":%d000`, seconds))
}

func (l *faultLab) runs() []string {
	noted, _ := os.ReadFile(l.ledger) // missing before the first run
	return slices.Sorted(strings.FieldsFuncSeq(string(noted), func(r rune) bool { return r == '\n' }))
}

func (l *faultLab) awaitRun(run string) {
	l.t.Helper()
	acctest.Eventually(l.t, "the ledger has "+run, func() bool {
		l.bootNodes()
		return slices.Contains(l.runs(), run)
	})
}

// expectRuns fails unless exactly these runs have started, in any order.
func (l *faultLab) expectRuns(want ...string) {
	l.t.Helper()
	if got := l.runs(); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		l.t.Fatalf("the runs were %q, want %q", got, want)
	}
}

// holdings counts what a project holds. The project's store counts only with its entries for nodes' names.
type holdings struct{ configs, derived, deployments, containers, names, stacks, policies int }

func (l *faultLab) holdings() (h holdings) {
	l.t.Helper()
	ctx := context.Background()
	configs, err := l.project.Heat.ListConfigs(ctx)
	acctest.Must(l.t, err)
	for _, summary := range configs {
		config, err := l.project.Heat.GetConfig(ctx, summary.ID)
		if acctest.Must(l.t, err); config.InputText(wire.InputServerID) == "" {
			h.configs++
		} else {
			h.derived++
		}
	}
	deployments, err := l.project.Heat.ListDeployments(ctx, "")
	acctest.Must(l.t, err)
	h.deployments = len(deployments)
	for _, container := range l.project.SwiftNames("", "") {
		names, err := l.project.Swift.ListObjects(ctx, container, "node-")
		acctest.Must(l.t, openstack.IgnoreNotFound(err)) // the account's listing can lag
		if container == l.project.Store() {
			h.names = len(names)
		} else if err == nil {
			h.containers++
		}
	}
	for stack, err := range l.project.Heat.ListStacks(ctx, heat.StackFilter{}) {
		if acctest.Must(l.t, err); stack.Status != "DELETE_COMPLETE" { // Heat lists such a stack for a moment longer
			h.stacks++
		}
	}
	if acctest.Has(acctest.Senlin) {
		h.policies = len(l.project.Policies())
	}
	return h
}

func (l *faultLab) expectHoldings(want holdings) {
	l.t.Helper()
	if got := l.holdings(); got != want {
		l.t.Fatalf("project %s holds %+v, want %+v", l.project.Name, got, want)
	}
}
