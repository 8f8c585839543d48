//go:build acceptance

package stack_test

import (
	"fmt"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccStackKeepsToItsProjectAsAdmin(t *testing.T) {
	t.Parallel()
	theirs, project := newStackLab(t), acctest.NewProject(t).As("member", "admin")
	ours := stackLab{project.Workspace(), t, project}
	apply := func(lab stackLab) (serverID string) {
		lab.WriteFile("main.yaml", hotVersion+"resources: {web: {type: OS::Heat::None}}\noutputs: {id: {value: {get_resource: web}}}")
		lab.Write(`provider "heat" { owner = "prod" }`, stackBlock(""))
		lab.Apply()
		return lab.Attr(stackAddress, "outputs", "value", "id")
	}
	theirServer, theirStack := apply(theirs), theirs.find()
	if _, err := project.Heat.GetStack(t.Context(), theirStack.StackRef, false); err != nil {
		t.Fatalf("Heat does not treat the user as an administrator: %v", err)
	}

	for argument, value := range map[string]string{"name": "app", "id": theirStack.ID} {
		ours.Write(fmt.Sprintf(`data "heat_stack" "app" { %s = %q }`, argument, value))
		ours.PlanFails("the project has none")
	}
	ours.WriteFile("main.yaml", hotVersion)
	ours.Write(stackBlock(""))
	for _, id := range []string{"app", theirStack.ID, "app/" + theirStack.ID} {
		acctest.Contains(t, ours.Run(1, "import", stackAddress, id), "the project has none")
	}

	ourServer := apply(ours) // the same name and owner
	theirs.expectUpdates(0)
	for id, want := range map[string]bool{ourServer: true, theirServer: false} {
		if server, err := project.Heat.FindServer(t.Context(), id); err != nil || (server != nil) != want {
			t.Errorf("server %s: %v, %v; want it found: %t", id, server, err, want)
		}
	}

	ours.needQuery()
	ours.WriteFile("find.tfquery.hcl", `list "heat_stack" "all" { provider = heat }`)
	printed := ours.Run(0, "query")
	acctest.Contains(t, printed, ours.Attr(stackAddress, "id"))
	acctest.Lacks(t, printed, theirStack.ID)
}

func TestAccStackWithAnApplicationCredential(t *testing.T) {
	t.Parallel()
	w := acctest.NewProject(t).ApplicationCredentialWorkspace()
	w.WriteFile("main.yaml", hotVersion)
	w.Write(`provider "heat" { max_retries = 0 }`, stackBlock(""))
	acctest.Lacks(t, w.ApplyFails("an application credential cannot make", "sign in with a password"), "may pass")
}
