//go:build acceptance

package deployment_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// plant stores a script in Heat that would note "planted" among the runs, and returns its id.
func (r *siteRig) plant(client *heat.Client, name string, inputs ...wire.Input) string {
	id, err := client.CreateConfig(r.t.Context(), wire.Config{
		Name: name, Group: wire.GroupScript, Config: wire.Quote("#!/bin/sh\necho planted >>" + filepath.Join(r.marks, "runs")),
		Inputs: append(inputs, wire.TextInput(wire.InputServerID, r.node.ID)),
	})
	acctest.Must(r.t, err)
	return id
}

func (r *siteRig) postRun(client *heat.Client, row heat.Deployment) string {
	row.ID, row.ServerID, row.Action, row.Status, row.OutputValues = "", r.node.ID, wire.ActionCreate, heat.DeploymentInProgress, nil
	made, err := client.CreateDeployment(r.t.Context(), row)
	acctest.Must(r.t, err)
	return made.ID
}

func withRecord(t *testing.T, row heat.Deployment, changes map[string]any) map[string]json.RawMessage {
	var record map[string]any
	acctest.Must(t, json.Unmarshal(row.InputValues["deploy_terraform"], &record))
	maps.Copy(record, changes)
	values := maps.Clone(row.InputValues)
	values["deploy_terraform"], _ = json.Marshal(record)
	return values
}

func TestAccWritingToHeatRunsNothing(t *testing.T) {
	r := newSiteRig(t)
	reader := r.project.As("reader").Heat
	if acctest.Has(acctest.ConfigQuota) { // that Heat's policy refuses a reader
		reader = r.project.Heat
	}
	r.site(withDelete, "wait = false")
	r.Apply()
	ours := r.rows()[0]
	posted := r.postRun(reader, heat.Deployment{ConfigID: r.plant(reader, "posted")})
	forgedConfig := r.plant(reader, "forged")
	forged := r.postRun(reader, heat.Deployment{ConfigID: forgedConfig, InputValues: withRecord(t, ours, map[string]any{"name": "forged", "derived_config_id": forgedConfig})})
	copied := r.postRun(reader, heat.Deployment{ConfigID: ours.ConfigID, InputValues: withRecord(t, ours, map[string]any{"name": "copied"})})

	r.startAgent("")
	r.awaitRuns("CREATE none")
	r.site(withDelete, `input_values = { word = "two" }`)
	acctest.Contains(t, r.Apply(), "Runs from elsewhere were not delivered", fmt.Sprintf(`"posted" (%s)`, posted), forged, copied)
	r.expectRuns("CREATE none, UPDATE two")

	t.Log("a run that has ended is not brought back")
	ours = r.rows()[0]
	_, err := reader.UpdateDeployment(t.Context(), ours.ID, heat.Deployment{Status: heat.DeploymentInProgress})
	acctest.Must(t, err)
	acctest.Must(t, r.project.Nodes().Channel(r.node.ID).Publish(t.Context()))
	acctest.Contains(t, string(r.document()), `"deployments":[]`)

	t.Log("DELETE runs what was deployed, whatever the row points at")
	swapped := r.plant(reader, "site")
	_, err = reader.UpdateDeployment(t.Context(), ours.ID, heat.Deployment{
		ConfigID: swapped, Status: heat.DeploymentComplete, InputValues: withRecord(t, ours, map[string]any{"derived_config_id": swapped, "archived": false}),
	})
	acctest.Must(t, err)
	r.Destroy()
	r.expectRuns("CREATE none, UPDATE two, DELETE two")
}

func TestAccAnAdminKeepsToItsProject(t *testing.T) {
	r := newSiteRig(t)
	other := acctest.NewProject(t)
	r.Env = append(r.Env, r.project.As("admin", "member").Env()...)
	name := acctest.Name("theirs")
	theirConfig, err := other.Heat.CreateConfig(t.Context(), wire.Config{Name: name, Group: wire.GroupScript, Config: wire.Quote("true")})
	acctest.Must(t, err)
	theirs := r.postRun(other.Heat, heat.Deployment{ConfigID: r.plant(other.Heat, "site")})

	r.startAgent("")
	r.site(withDelete)
	acctest.Lacks(t, r.Apply(), theirs)
	for lookup, refusal := range map[string]string{
		fmt.Sprintf(`data "heat_software_config" "c" { name = %q }`, name):      "has no software config named",
		fmt.Sprintf(`data "heat_software_config" "c" { id = %q }`, theirConfig): "has no software config " + theirConfig,
	} {
		r.WriteFile("lookup.tf", lookup)
		r.PlanFails(refusal)
	}
	r.WriteFile("lookup.tf", "")
	r.Run(0, "state", "rm", siteAddress)
	acctest.Contains(t, r.Run(1, "import", siteAddress, theirs), "non-existent")
	r.Run(0, "import", siteAddress, "site")

	r.WriteFile("node.tf", `resource "heat_node" "web" { name = "web" }`)
	r.Run(0, "import", acctest.WebNode, "web")
	r.Run(0, "destroy", "-auto-approve", "-target="+siteAddress)
	r.Destroy()
	r.expectRuns("CREATE none, DELETE none")
	if left, err := other.Heat.ListDeployments(t.Context(), ""); len(left) != 1 || other.ConfigNames() != "site "+name {
		t.Fatalf("the other project has %v and %s (%v)", left, other.ConfigNames(), err)
	}
}

func TestAccHeatHoldsOnlyASummary(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web")
	write := func(sensitiveWord bool, lines ...string) {
		lab.Write(lab.Project.Provider(), acctest.WebNodeBlock, fmt.Sprintf(`
resource "heat_software_config" "note" {
  name    = "note"
  outputs = { key = { sensitive = true }, word = { sensitive = %t } }
  config  = <<-EOT
    #!/bin/sh
    key=$(echo cGx1bS03NzMx | base64 -d) word=$(echo bWVsb24= | base64 -d)
    seq 100000 110000; echo "made $key"; echo "kept $key" >&2
    printf %%s "$key" >"$heat_outputs_path.key"; printf %%s "$word" >"$heat_outputs_path.word"
  EOT
}
resource "heat_software_deployment_group" "fleet" {
  name      = "fleet"
  servers   = { web = heat_node.web.id }
  config_id = heat_software_config.note.id
  %s
}`, sensitiveWord, strings.Join(lines, "\n")), acctest.NoteDeployment("site", 1, lines...))
	}
	const group = "heat_software_deployment_group.fleet"
	expectWhole := func() {
		t.Helper()
		lab.Expect(siteAddress, "sensitive_outputs.key", "plum-7731")
		lab.Expect(group, "sensitive_outputs.web.key", "plum-7731")
		acctest.Contains(t, lab.Attr(siteAddress, "stdout"), "100000 100001", "110000 made (sensitive)")
		acctest.Contains(t, lab.Attr(group, "results", "web", "stdout"), "100000 100001")
	}
	write(false, "wait = false")
	lab.Apply()
	acctest.Lacks(t, lab.AllInHeat(), acctest.Signature())
	write(false)
	lab.MustFinish("apply")
	expectWhole()
	stored := lab.AllInHeat()
	acctest.Contains(t, stored, "110000", "made (sensitive)", "kept (sensitive)", "melon")
	acctest.Lacks(t, stored, "plum-7731", acctest.Signature(), `\n105000\n`)

	t.Log("an update that runs nothing, a refresh and an import each give all of it")
	write(true)
	lab.Apply()
	expectWhole()
	lab.Expect(siteAddress, "sensitive_outputs.word", "melon")
	acctest.Lacks(t, lab.AllInHeat(), "melon")
	write(true, `on_delete_failure = "continue"`)
	lab.Apply()
	expectWhole()
	lab.PlanIsEmpty()
	lab.Run(0, "state", "rm", siteAddress, group)
	lab.Run(0, "import", siteAddress, "site")
	lab.Run(0, "import", group, "fleet")
	expectWhole()
	lab.Run(0, "destroy", "-auto-approve", "-target="+siteAddress, "-target="+group)
	if left := lab.Project.SwiftNames(lab.Attr(acctest.WebNode, "container"), "deployment-"); len(left) > 0 {
		t.Fatalf("left behind: %v", left)
	}
}

func TestAccInputsStayOutOfErrorsLogsAndPlans(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	r.mark("hold")
	r.Env = append(r.Env, "TF_VAR_password=it's plum-7731", "TF_LOG_PROVIDER=info")
	r.Write(fmt.Sprintf(`
variable "password" { sensitive = true }
resource "heat_software_config" "site" {
  name   = "source"
  config = "#!/bin/bash -x\necho \"$password\"; { while [ -e %s/hold ]; do sleep 0.1; done; } 2>/dev/null; exit 3"
}
resource "heat_software_deployment" "site" {
  name         = "site"
  server_id    = %q
  config_id    = heat_software_config.site.id
  input_values = { password = var.password }
}`, r.marks, r.node.ID))
	apply := r.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the output reaches the log", func() bool { return strings.Contains(apply.Output(), "${password}") || apply.Exited() })
	acctest.Must(t, os.Remove(filepath.Join(r.marks, "hold")))
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, "Deployment running", "Last lines of stderr: + echo '${password}'")
	acctest.Lacks(t, printed+r.PlanChanges("must be replaced"), "plum-7731")
	acctest.Contains(t, r.Attr(siteAddress, "stdout"), "it's plum-7731")
}

func TestAccAStateCannotChangeWhatWasTakenFromIt(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web")
	write := func(w *acctest.Workspace, node string, value int, lines ...string) {
		w.Write(lab.Project.Provider(acctest.OwnerArgument), node, lab.NoteConfig(1), acctest.NoteDeployment("site", value, lines...))
	}
	write(lab.Workspace, acctest.WebNodeBlock, 1)
	lab.MustFinish("apply")
	second := acctest.NewWorkspace(t)
	write(second, acctest.WebNodeBlock, 1)
	second.Apply()

	const refusal = "has taken it over, so nothing was changed"
	write(lab.Workspace, acctest.WebNodeBlock, 2)
	lab.ApplyFails("Cannot update the deployment", refusal)
	write(lab.Workspace, acctest.WebNodeBlock, 1, withDelete)
	lab.ApplyFails("Cannot update the deployment", refusal)
	write(lab.Workspace, strings.Replace(acctest.WebNodeBlock, "1s", "2s", 1), 1)
	lab.ApplyFails("Cannot update the node", refusal)
	second.PlanIsEmpty()
	lab.ExpectRuns("site CREATE 1")

	t.Log("nor can it take the deployment back by replacing it")
	write(second, acctest.WebNodeBlock, 1, `instance_id = "i-1"`)
	second.Apply()
	write(lab.Workspace, acctest.WebNodeBlock, 2, `instance_id = "i-2"`)
	lab.ApplyFails("Cannot update the deployment", refusal)
	second.PlanIsEmpty()
	lab.ExpectRuns("site CREATE 1")
}

func TestAccEditingHeatsRecordRevealsNoOutput(t *testing.T) {
	r := newSiteRig(t)
	r.outputs = `{ said = { sensitive = true } }`
	r.inputs = `{ word = { default = "plum" } }`
	r.site("wait = false")
	r.Apply()
	row := r.rows()[0]
	_, err := r.project.Heat.UpdateDeployment(t.Context(), row.ID, heat.Deployment{InputValues: withRecord(t, row, map[string]any{"sensitive_outputs": nil})})
	acctest.Must(t, err)
	r.startAgent("")
	acctest.Eventually(t, "a refresh records the result", func() bool {
		r.Apply("-refresh-only")
		return r.Attr(siteAddress, "status") == heat.DeploymentComplete
	})
	acctest.Lacks(t, string(r.rows()[0].OutputValues), "plum")
}
