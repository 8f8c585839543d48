//go:build acceptance

package deployment_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccGroupKeepsAnOldServerUntilTheNewOneSucceeds(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "old", "new")
	write := func(server string, lines ...string) {
		lab.Write(groupBlock(1, append(lines, fmt.Sprintf("servers = { web = %q }", lab.made[server].ID), "max_failures = 1", withDelete)...))
	}
	write("old")
	lab.Apply()
	lab.ran("old CREATE 1")

	repair := lab.set("fail", "new")
	write("new")
	for range 2 {
		acctest.Contains(t, lab.Apply(), "Failed (1): web", "Kept until the new server succeeds (1): web (removal)")
		lab.ran("new CREATE 1")
	}
	repair()
	lab.Apply()
	lab.ran("new CREATE 1", "old DELETE 1")
	lab.PlanIsEmpty()

	release := lab.set("hold", "old")
	write("old", "wait = false")
	lab.Apply()
	lab.PlanIsEmpty()
	lab.expectDeployments(2)
	release()
	acctest.Eventually(t, "a refresh finds the result", func() bool {
		lab.Apply("-refresh-only")
		return lab.Attr(groupAddress, "results", "web", "status") == "COMPLETE"
	})
	lab.ran("old CREATE 1")
	lab.Apply()
	lab.ran("new DELETE 1")
	lab.expectDeployments(1)
}

func TestAccGroupWithNoOwnerLeavesOtherServersAlone(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "shared", "b")
	first, second := lab.Workspace, lab.project.Workspace()
	acctest.Must(t, os.CopyFS(second.Dir+"/copy", os.DirFS(first.Dir)))
	second.Dir += "/copy"

	repair := lab.set("fail", "shared")
	first.Write(groupBlock(1, lab.servers("a", "shared"), withDelete))
	first.ApplyFails("Failed (1): shared")
	lab.ran("a CREATE 1", "shared CREATE 1")
	repair()

	second.Write(groupBlock(1, lab.servers("shared", "b"), withDelete))
	acctest.Contains(t, second.Apply(), "left other servers alone", "a: server "+lab.made["a"].ID)
	lab.ran("shared CREATE 1", "b CREATE 1")
	second.PlanIsEmpty()
	second.Destroy()
	lab.ran("shared DELETE 1", "b DELETE 1")

	first.Apply()
	lab.ran("shared CREATE 1")
}

func TestAccGroupWithANewAddressIsDeletedAndThenCreated(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b")
	group := groupBlock(1, lab.servers("a", "b"), withDelete, "batch_size = 1")
	lab.Write(group)
	lab.Apply()
	lab.ran("a CREATE 1", "b CREATE 1")
	lab.Write(strings.Replace(group, `"app" {`, `"moved" {`, 1))
	lab.Apply()
	if got := strings.Join(lab.newRuns(), ", "); got != "a DELETE 1, b DELETE 1, a CREATE 1, b CREATE 1" {
		t.Fatalf("ran %s", got)
	}
	lab.PlanIsEmpty()
}

func TestAccGroupHidesItsStreamsAndNothingElse(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a")
	script, err := os.ReadFile(lab.Dir + "/app.sh")
	acctest.Must(t, err)
	lab.WriteFile("app.sh", string(script)+"echo printed-$release | tee /dev/stderr\n")
	const outputs = `
output "status" { value = { for label, result in ` + groupAddress + `.results : label => result.status } }
output "pages" { value = { for label, result in ` + groupAddress + `.results : label => lookup(result.outputs, "page", null) } }
output "codes" { value = values(` + groupAddress + `.results)[*].exit_code }
resource "terraform_data" "each" {
  for_each = ` + groupAddress + `.results
  input    = each.value.outputs.page
}`
	var printed string
	for release := range 2 {
		lab.Write(groupBlock(release, lab.servers("a")), outputs)
		printed += lab.Apply()
	}
	acctest.Contains(t, lab.Attr(groupAddress, "results", "a", "stdout"), "printed-1")
	acctest.Contains(t, printed, `"a" = "COMPLETE"`, `"a" = "a-1"`)
	lab.PlanIsEmpty()
	acctest.Lacks(t, printed+lab.Run(0, "show")+lab.Destroy(), "printed-0", "printed-1")
}
