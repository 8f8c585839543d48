//go:build acceptance

package deployment_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func siteBlock(serverID string, lines ...string) string {
	return fmt.Sprintf("resource \"heat_software_deployment\" \"site\" {\nname = \"site\"\nserver_id = %q\n%s\n}", serverID, strings.Join(lines, "\n"))
}

func inlineGroup(lines ...string) string {
	return fmt.Sprintf("resource \"heat_software_deployment_group\" \"app\" {\nname = \"app\"\n%s\n}", strings.Join(lines, "\n"))
}

func TestAccAPlanSaysWhatBecomesOfDrift(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b", "single")
	lab.WriteFile("config.tf", "")
	lab.WriteFile("site.sh", lab.inlineScript())
	write := func(servers string, lines ...string) {
		lines = append(lines, ownScript, lab.driftCheck(), `input_values = { word = "greengage" }`)
		lab.Write(siteBlock(lab.made["single"].ID, lines...), inlineGroup(append(lines, servers)...))
	}
	write(lab.servers("a", "b"))
	lab.Apply()
	lab.set("broken", "greengage")
	for _, label := range []string{"a", "b", "single"} {
		lab.awaitDrift(label)
	}

	t.Log("UPDATE runs neither on a server that leaves, nor on a deployment that is replaced")
	write(fmt.Sprintf("servers = { renamed = %q }", lab.made["a"].ID))
	printed := lab.PlanChanges("UPDATE runs again there", "${word} is down")
	acctest.Lacks(t, printed, "[b]")
	acctest.Contains(t, printed, "[renamed]")
	lab.Write(siteBlock(lab.made["b"].ID, ownScript), inlineGroup("servers = {}", ownScript))
	acctest.Lacks(t, lab.PlanChanges("must be replaced"), "UPDATE runs again")

	t.Log("without UPDATE the plan is empty, and still tells of the drift")
	write(lab.servers("a", "b"), `actions = ["CREATE"]`)
	acctest.Lacks(t, lab.Apply(), "UPDATE runs again")
	printed = lab.Run(0, "plan", "-detailed-exitcode")
	acctest.Contains(t, printed, `Deployment "site" has drift that no apply repairs`, `Deployment group "app" has drift that no apply repairs`, "[a]", "[b]", "${word} is down")
	lab.ran("a CREATE greengage", "b CREATE greengage", "single CREATE greengage")
}

func TestAccAnOutputThatTerraformWouldChangeGivesAWarning(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a")
	lab.WriteFile("config.tf", "")
	lab.WriteFile("site.sh", `printf 'cafe\314\201' >"$heat_outputs_path.decomposed"; printf 'caf\303\251' >"$heat_outputs_path.composed"`)
	lab.Write(siteBlock(lab.made["a"].ID, ownScript), inlineGroup(lab.servers("a"), ownScript))
	printed := lab.Apply()
	acctest.Contains(t, printed, `Terraform changes an output of deployment "site"`, `Terraform changes an output of deployment group "app"`, `: "decomposed".`, "NFC")
	acctest.Lacks(t, lab.Run(0, "plan", "-detailed-exitcode"), "NFC")
}
