//go:build acceptance

package senlin_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// A policy has no place for an owner, so every kill before its first save ends in an import.
func TestAccKilledPolicy(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t)
	clusters := lab.Project.NewClusters("web", "api")
	web, api := clusters[0], clusters[1]
	write := func(name, criteria, binding string) {
		lab.WriteFile("import.tf", "")
		lab.Write(lab.Proxy.Provider(acctest.OwnerArgument), clusterPolicyHCL("trim", name, deletionPolicyType, fmt.Sprintf("properties = { criteria = %q }", criteria), binding))
	}
	finish := func(onWeb, onAPI attached) {
		t.Helper()
		acctest.Contains(t, lab.Apply(), " 0 added", " 0 destroyed")
		lab.ExpectHoldings(acctest.Holdings{Policies: 1})
		expectOnCluster(t, web, onWeb)
		expectOnCluster(t, api, onAPI)
		lab.PlanIsEmpty()
	}

	t.Log("in the create, before any binding")
	write("trim", "OLDEST_FIRST", bindingHCL("web"))
	lab.MustKill("apply", http.MethodPost, "/policies$", true)
	lab.PasteImport("policy", "trim")
	finish(attached{"trim": true}, attached{})

	t.Log("in the binding of a replacement, while state still holds the old policy")
	write("trim", "YOUNGEST_FIRST", bindingHCL("web", "enabled = false"))
	lab.MustKillInAction("apply", "policy_attach")
	lab.PasteImport("policy", "trim")
	finish(attached{"trim": false}, attached{})

	t.Log("at each write of an update")
	write("renamed", "YOUNGEST_FIRST", bindingHCL("api"))
	lab.MustKill("apply", http.MethodPatch, "/policies/", true)
	lab.MustKillInAction("apply", "policy_detach")
	lab.MustKillInAction("apply", "policy_attach")
	finish(attached{}, attached{"renamed": true})

	t.Log("at each write of a destroy")
	lab.MustKillInAction("destroy", "policy_detach")
	lab.MustKill("destroy", http.MethodDelete, "/policies/", true)
	lab.Destroy()
	lab.ExpectHoldings(acctest.Holdings{})
	expectOnCluster(t, api, attached{})
}
