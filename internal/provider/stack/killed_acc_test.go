//go:build acceptance

package stack_test

import (
	"net/http"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccKilledStackIsImported(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t)
	app := stackLab{lab.Workspace, t, lab.Project}
	lab.WriteFile("main.yaml", heldStackTemplate)
	lab.Write(lab.Proxy.Provider(), heldStackBlock("pre-create", `tags = ["prod"]
parameters_wo = { value = "first" }
parameters_wo_version = 1`))
	lab.MustKill("apply", http.MethodPost, "/stacks$", true)
	lab.PasteImport("stack", "app")

	t.Log("the import waits for the create that is still running, and sends nothing")
	apply := app.startLogged()
	awaitStackLog(t, apply, stackIsWaiting)
	app.release("pre-create")
	expectStackCommandSucceeds(t, apply)
	lab.Expect(stackAddress, "outputs.value.value", "first")
	lab.PlanIsEmpty()
	app.expectUpdates(0)
	lab.ExpectHoldings(acctest.Holdings{Stacks: 1})

	lab.MustKill("destroy", http.MethodDelete, "/stacks/", true)
	acctest.Lacks(t, lab.Destroy(), "taken over")
	lab.ExpectHoldings(acctest.Holdings{})
}
