//go:build acceptance

package provider_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// readerLab is one state with every type, which a member applies and a reader plans.
type readerLab struct {
	*acctest.FaultLab
	reader *acctest.Project
	// asReader is the member's directory, with the reader's credentials.
	asReader *acctest.Workspace
	// optional has the blocks that not every cloud or CLI has.
	optional string
}

func newReaderLab(t *testing.T) *readerLab {
	lab := &readerLab{FaultLab: acctest.NewFaultLab(t, "web")}
	lab.reader = lab.Project.As("reader")
	lab.asReader = lab.reader.Workspace()
	lab.asReader.Dir = lab.Dir
	lab.Env = append(lab.Env, lab.Project.Env()...)
	if acctest.Has(acctest.Senlin) {
		lab.optional += `
resource "heat_cluster_policy" "oldest" {
  name       = "oldest-${var.edition}"
  type       = "senlin.policy.deletion-1.1"
  properties = { criteria = "OLDEST_FIRST" }
}`
	}
	return lab
}

// write gives the deployments a release, and the other types an edition.
func (l *readerLab) write(release, edition int, more ...string) {
	l.Write(fmt.Sprintf(`
variable "edition" { default = %[2]d }
data "heat_agent" "linux" {}
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "1s"
}
resource "heat_node" "idle" { name = "idle-${var.edition}" }
resource "heat_node_ready" "web" {
  server_id = heat_node.web.id
  triggers  = var.edition
}
resource "heat_software_config" "note" {
  name    = "note"
  config  = %[3]q
  inputs  = { value = {} }
  outputs = { seen = { sensitive = true } }
  files   = { note = { content = "shipped" } }
}
resource "heat_software_config" "spare" {
  name   = "spare"
  config = "echo ${var.edition}"
}
resource "heat_software_deployment" "site" {
  name         = "site"
  server_id    = heat_node.web.id
  config_id    = heat_software_config.note.id
  input_values = { value = "release-%[1]d" }
}
resource "heat_software_deployment" "inline" {
  name      = "inline"
  server_id = heat_node.web.id
  script    = "echo release-%[1]d"
  run_as    = "root"
}
resource "heat_software_deployment_group" "fleet" {
  name         = "fleet"
  servers      = { web = heat_node.web.id }
  config_id    = heat_software_config.note.id
  input_values = { value = "release-%[1]d" }
  after_each   = { script = "true" }
}
resource "heat_cloud_config" "base" { cloud_config = { hostname = "h${var.edition}" } }
resource "heat_multipart_mime" "boot" { parts = ["#!/bin/sh\\necho ${var.edition}"] }
resource "heat_stack" "app" {
  name       = "app"
  parameters = { value = "v${var.edition}" }
  template   = jsonencode({ heat_template_version = "2018-08-31", parameters = { value = { type = "string" } } })
}
data "heat_stack" "app" { id = heat_stack.app.id }
`, release, edition, l.NoteScript()), l.optional, strings.Join(more, "\n"))
}

// plan is the reader's, which must give the one warning.
func (l *readerLab) plan(wantCode int, args ...string) string {
	l.T.Helper()
	printed := l.asReader.Run(wantCode, append([]string{"plan", "-detailed-exitcode"}, args...)...)
	acctest.Contains(l.T, printed, "Warning: This plan is read-only", `only the role "reader"`)
	warnings := strings.Count(printed, "Warning: ") - strings.Count(printed, "Warning: Provider development overrides")
	if warnings != 1 || strings.Contains(printed, "similar warning") {
		l.T.Fatalf("want one warning:\n%s", printed)
	}
	return printed
}

func (l *readerLab) stateFile() string {
	state, err := os.ReadFile(filepath.Join(l.Dir, "terraform.tfstate"))
	acctest.Must(l.T, err)
	return string(state)
}

func (l *readerLab) expectSecretOutputs(want string) {
	l.T.Helper()
	l.Expect("heat_software_deployment.site", "sensitive_outputs.seen", want)
	l.Expect("heat_software_deployment_group.fleet", "sensitive_outputs.web.seen", want)
}

// changesIn returns what a plan says that it does to each resource.
func changesIn(plan string) (changes []string) {
	for line := range strings.Lines(plan) {
		if strings.HasPrefix(line, "  # heat_") {
			changes = append(changes, strings.TrimSpace(line))
		}
	}
	return changes
}

func TestAccReaderPlans(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI) // on S3 a key decides what can be read, and no role
	lab := newReaderLab(t)
	lab.write(1, 1)
	lab.MustFinish("apply")
	firstState := lab.stateFile()

	t.Log("with nothing to change the plan is empty, and nothing looks gone")
	acctest.Contains(t, lab.asReader.Run(0, "plan", "-refresh-only"), "No changes. Your infrastructure still matches")
	lab.plan(0)

	t.Log("it shows the same changes as a member's")
	lab.write(2, 2)
	byReader, byMember := changesIn(lab.plan(2)), changesIn(lab.PlanChanges())
	if len(byReader) < 9 || !slices.Equal(byReader, byMember) {
		t.Fatalf("the reader's plan has %q, and the member's %q", byReader, byMember)
	}

	t.Log("an apply fails for each type before any write, whatever the cloud would allow")
	proxy := lab.reader.NewProxy()
	lab.write(2, 2, proxy.Provider())
	var printed string
	for _, request := range proxy.Trace(func() { printed = lab.asReader.ApplyFails(`only the role "reader"`) }) {
		if request.IsWrite() {
			t.Errorf("the reader sent %s %s", request.Method, request.Path)
		}
	}
	for _, kind := range []string{"node", "node_ready", "software_config", "software_deployment", "software_deployment_group", "cloud_config", "multipart_mime", "stack"} {
		acctest.Contains(t, printed, "nothing was changed or run for this heat_"+kind+".")
	}
	lab.expectSecretOutputs("release-1")

	t.Log("a member can apply the reader's saved plan")
	lab.write(2, 1)
	lab.plan(2, "-out=plan")
	lab.Apply("plan")
	runs := []string{"site CREATE release-1", "fleet CREATE release-1", "site UPDATE release-2", "fleet UPDATE release-2"}
	lab.ExpectRuns(runs...)

	t.Log("a result that state lacks is unknown in the plan, whose apply reads it and runs nothing")
	lab.WriteFile("terraform.tfstate", firstState)
	acctest.Contains(t, lab.plan(2, "-out=plan"), "site will be updated in-place", "fleet will be updated in-place")
	lab.Apply("plan")
	lab.expectSecretOutputs("release-2")
	lab.PlanIsEmpty()

	t.Log("a config's data source fails only if the config has files")
	lab.write(2, 1, `data "heat_software_config" "spare" { id = heat_software_config.spare.id }`)
	lab.plan(0)
	lab.write(2, 1, `data "heat_software_config" "note" { id = heat_software_config.note.id }`)
	lab.asReader.PlanFails(`the config "note" has files`, `the role "reader"`)
	lab.ExpectRuns(runs...)
}

func TestAccWhatAReaderCannotRead(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.SwiftAPI) // on S3 a key decides what can be read, and no role
	project := acctest.NewProject(t)
	w := project.Workspace()
	w.Write(acctest.WebNodeBlock)
	w.Apply()
	id := w.Attr(acctest.WebNode, "id")
	as := func(roles ...string) *acctest.Workspace {
		other := project.As(roles...).Workspace()
		other.Dir = w.Dir
		return other
	}
	reader := as("reader")

	t.Log("what has no state to fall back on fails, and names the role")
	w.Write(acctest.WebNodeBlock, `data "heat_node" "web" { name = "web" }`, acctest.ImportBlock("heat_node.again", id), `resource "heat_node" "again" { name = "web" }`)
	acctest.Lacks(t, reader.PlanFails(`the role "reader"`, "keep this data source in a check block", "heat_node.again"), "has no node", "non-existent")
	for _, args := range [][]string{{"history"}, {"history", "web"}} {
		refused := project.As("reader").Heatctl().Run(1, args...)
		acctest.Contains(t, refused.Stderr, `the role "reader"`)
	}

	t.Log("a member's application credential with that role alone plans, with a check block")
	var made struct {
		Credential struct{ ID, Secret string } `json:"application_credential"`
	}
	project.Do("identity", openstack.Request{
		Method: http.MethodPost, Path: []string{"users", project.UserID, "application_credentials"}, Into: &made,
		JSON: map[string]any{"application_credential": map[string]any{"name": "plans", "roles": []any{map[string]string{"name": "reader"}}}},
	})
	job := acctest.NewWorkspace(t, "OS_AUTH_URL="+project.AuthURL, "OS_REGION_NAME="+acctest.Region(),
		"OS_APPLICATION_CREDENTIAL_ID="+made.Credential.ID, "OS_APPLICATION_CREDENTIAL_SECRET="+made.Credential.Secret)
	job.Dir = w.Dir
	w.Write(acctest.WebNodeBlock, `
check "up" {
  data "heat_node" "web" { name = "web" }
  assert {
    condition     = data.heat_node.web.error == null
    error_message = "no agent"
  }
}`)
	acctest.Contains(t, job.Run(0, "plan"), "This plan is read-only", "keep this data source in a check block")

	t.Log("with any other role it is for the cloud to say, and a refusal is a fault")
	role := acctest.Name("deployer")
	_, err := acctest.AdminKeystone(t).Do(t.Context(), openstack.Request{Method: http.MethodPost, Path: []string{"roles"}, JSON: map[string]any{"role": map[string]string{"name": role}}})
	acctest.Must(t, err)
	custom := as("reader", role)
	w.Write(acctest.WebNodeBlock, `resource "heat_cloud_config" "base" { cloud_config = { hostname = "a" } }`)
	acctest.Lacks(t, custom.PlanFails("Cannot read the node"), "read-only", "heat_node.web will be created")
	if !acctest.Has(acctest.ConfigQuota) { // that Heat's policy lets only members write
		acctest.Contains(t, custom.Apply("-refresh=false"), "1 added")
	}

	if acctest.Has(acctest.Swift) {
		t.Log("where the store lets the role read, the plan is whole")
		for _, container := range []string{project.Store(), w.Attr(acctest.WebNode, "container")} {
			project.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodPost, Path: []string{container}, Header: map[string]string{"X-Container-Read": "reader"}})
		}
		w.Write(acctest.WebNodeBlock, `data "heat_node" "web" { name = "web" }`, `output "id" { value = data.heat_node.web.id }`)
		acctest.Lacks(t, reader.PlanChanges(id), "read-only", "do not work")
		acctest.Contains(t, project.As("reader").Heatctl().Run(0, "history", "web").Stdout, "OUTCOME")
	}
}
