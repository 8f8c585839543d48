//go:build acceptance

package deployment_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const siteAddress = "heat_software_deployment.site"

// siteRig is one deployment, "site", on a node of its own. Its script logs each run, and obeys marker files.
type siteRig struct {
	*acctest.Workspace
	t       *testing.T
	project *acctest.Project
	node    *node.Node
	marks   string
	// edition is a comment in the script; inputs, outputs and extra go into the config resource.
	edition, inputs, outputs, extra string
}

func newSiteRig(t *testing.T) *siteRig {
	t.Parallel()
	project := acctest.NewProject(t)
	return &siteRig{
		Workspace: project.Workspace(), t: t, project: project, node: project.NewNode("web"), marks: t.TempDir(),
		inputs: `{ word = { default = "none" } }`, outputs: "{ said = {}, only_on_create = {} }",
	}
}

func (r *siteRig) startAgent(instanceID string) *acctest.Agent {
	return acctest.StartAgent(r.t, r.node.AgentConfig, instanceID)
}

// site writes the configuration, with more lines for the deployment.
func (r *siteRig) site(lines ...string) {
	r.Write(fmt.Sprintf(`
resource "heat_software_config" "site" {
  name    = "source"
  inputs  = %s
  outputs = %s
  %s
  config  = <<-EOT
    #!/bin/sh
    # %s
    cd %s
    echo "$deploy_action $word" >>runs
    echo "working on $word"
    trap 'echo stopped >>runs; exit 143' TERM
    while [ -e hold ]; do sleep 0.1; done
    [ ! -e fail ] || { echo "no luck with $word" >&2; exit 7; }
    printf %%s "$word" >"$heat_outputs_path.said"
    [ "$deploy_action" != CREATE ] || printf yes >"$heat_outputs_path.only_on_create"
  EOT
}

resource "heat_software_deployment" "site" {
  name      = "site"
  server_id = %q
  config_id = heat_software_config.site.id
  %s
}`, r.inputs, r.outputs, r.extra, r.edition, r.marks, r.node.ID, strings.Join(lines, "\n  ")))
}

func (r *siteRig) mark(name string) {
	acctest.Must(r.t, os.WriteFile(filepath.Join(r.marks, name), nil, 0o600))
}

func (r *siteRig) unmark(name string) { acctest.Must(r.t, os.Remove(filepath.Join(r.marks, name))) }

func (r *siteRig) runs() string {
	log, _ := os.ReadFile(filepath.Join(r.marks, "runs"))
	return strings.ReplaceAll(strings.TrimSpace(string(log)), "\n", ", ")
}

func (r *siteRig) expectRuns(want string) {
	r.t.Helper()
	if got := r.runs(); got != want {
		r.t.Fatalf("runs = %q, want %q", got, want)
	}
}

func (r *siteRig) awaitRuns(want string) {
	r.t.Helper()
	acctest.Eventually(r.t, "the runs are "+want, func() bool { return r.runs() == want })
}

func (r *siteRig) rows() []heat.Deployment {
	rows, err := r.project.Heat.ListDeployments(context.Background(), "")
	acctest.Must(r.t, err)
	return rows
}

// expectStored checks which configs exist, and that no result or progress object does.
func (r *siteRig) expectStored(configNames string) {
	r.t.Helper()
	if got := r.project.ConfigNames(); got != configNames {
		r.t.Fatalf("configs = %q, want %q", got, configNames)
	}
	acctest.Lacks(r.t, strings.Join(r.project.SwiftNames(r.node.Container(), "run-"), " "), "-result", "-progress")
}
