//go:build acceptance

package provider_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	ownedNodes       = 2
	ownedDeployments = 4
)

var ownedNodeNames = []string{"web", "db"}

// ownedTypes has the types that an owner can take over, and their config.
func ownedTypes(l *acctest.FaultLab, version int) string {
	return l.NoteConfig(version) +
		acctest.NoteDeployment("site", version, `actions = ["CREATE", "UPDATE", "DELETE"]`) +
		acctest.NoteDeployment("sealed", version, `secret_inputs_wo = { token = "not-noted" }`, "secret_inputs_wo_version = 1") + fmt.Sprintf(`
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

func expectOwnedTypes(l *acctest.FaultLab, version int) {
	l.T.Helper()
	l.ExpectRuns(ownedRuns(version)...)
	l.Expect("heat_software_deployment.site", "outputs.seen", fmt.Sprint(version))
	l.Expect("heat_software_deployment_group.fleet", "results.db.outputs.seen", fmt.Sprint(version))
	l.Expect("heat_stack.app", "outputs.value.value", fmt.Sprint("v", version))
	events, err := l.Project.Heat.StackEvents(context.Background(), heat.StackRef{Name: "app", ID: l.Attr("heat_stack.app", "id")}, "", false)
	acctest.Must(l.T, err)
	if events = slices.DeleteFunc(events, func(e heat.StackEvent) bool { return e.Resource != "thing" || !e.Status.InProgress() }); len(events) != version {
		l.T.Fatalf("Heat worked on the stack's resource %d times, want %d: %v", len(events), version, events)
	}
	expectPollInterval(l, version)
}

// expectPollInterval looks at what the agent is told, which state does not show.
func expectPollInterval(l *acctest.FaultLab, seconds int) {
	l.T.Helper()
	document, err := l.Project.Objects.Get(context.Background(), l.Attr("heat_node.web", "container"), "document", wire.MaxDocumentBytes)
	acctest.Must(l.T, err)
	acctest.Contains(l.T, string(document.Body), fmt.Sprintf(`"poll_interval_ms":%d000`, seconds))
}
