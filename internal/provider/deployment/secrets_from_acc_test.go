//go:build acceptance

package deployment_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccASecretComesFromAnotherNodeAndServesDelete(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	db, worker := r.project.NewNode("db"), r.project.NewNode("worker")
	source := acctest.StartAgent(t, db.AgentConfig, "")
	acctest.StartAgent(t, worker.AgentConfig, "")
	token := filepath.Join(t.TempDir(), "token")
	acctest.Must(t, os.WriteFile(token, []byte("plum-7731"), 0o600))
	from := fmt.Sprintf("secret_inputs_from = { word = { server_id = terraform_data.db.output, path = %q } }\nsecret_inputs_wo_version = 1", token)
	others := func(lines ...string) {
		r.WriteFile("others.tf", fmt.Sprintf(`
resource "terraform_data" "db" { input = %q }
resource "heat_software_deployment_group" "workers" {
  name    = "workers"
  servers = { worker = %q }
  script  = "echo $deploy_action $word >>%s/workers"
  %s
  %s
}`, db.ID, worker.ID, r.marks, from, strings.Join(lines, "\n")))
	}
	r.inputs, r.outputs = "{}", "{}"
	others()
	r.site(from)
	printed := r.Apply()
	r.expectRuns("CREATE plum-7731")

	t.Log("DELETE is added with no run")
	others(withDelete)
	r.site(from, withDelete)
	printed += r.Apply()
	r.expectRuns("CREATE plum-7731")

	t.Log("neither a plan nor a destroy needs the source")
	source.Kill()
	r.PlanIsEmpty()
	state, err := os.ReadFile(filepath.Join(r.Dir, "terraform.tfstate"))
	acctest.Must(t, err)
	entry, err := r.project.Objects.Get(t.Context(), r.node.Container(), "deployment-"+r.Attr(siteAddress, "id"), 1<<20)
	acctest.Must(t, err)
	acctest.Lacks(t, printed+string(state)+string(entry.Body)+r.Destroy(), "plum-7731")
	r.expectRuns("CREATE plum-7731, DELETE plum-7731")
	noted, _ := os.ReadFile(filepath.Join(r.marks, "workers"))
	acctest.Contains(t, string(noted), "CREATE plum-7731 DELETE plum-7731")
}
