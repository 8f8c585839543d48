//go:build acceptance

package senlin_test

import (
	"fmt"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccClusterPolicyKeepsToItsProjectAsAdmin(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Senlin)
	theirs, ours := acctest.NewProject(t), acctest.NewProject(t).As("member", "admin")
	cluster, policyID := theirs.NewClusters("web")[0], theirs.NewPolicy("oldest", deletionPolicyType, nil)
	if _, err := ours.Senlin().Bindings(t.Context(), cluster.ID); err != nil {
		t.Fatalf("Senlin does not treat the user as an administrator: %v", err)
	}
	w := ours.Workspace()
	for argument, value := range map[string]string{"name": "web", "id": cluster.ID} {
		w.Write(fmt.Sprintf(`data "heat_cluster" "c" { %s = %q }`, argument, value))
		w.PlanFails("the project has no cluster")
		w.Write(clusterPolicyHCL("p", "oldest", deletionPolicyType, bindingHCL(value)))
		w.ApplyFails("the project has no cluster")
	}
	for _, id := range []string{"oldest", policyID} {
		acctest.Contains(t, w.Run(1, "import", "heat_cluster_policy.p", id), "the project has no policy")
	}

	own := ours.NewClusters("web")[0]
	w.Write(clusterPolicyHCL("p", "oldest", deletionPolicyType, bindingHCL("web")))
	w.Apply()
	expectOnCluster(t, own, attached{"oldest": true})
	expectOnCluster(t, cluster, attached{})
	w.Destroy()
	if left := theirs.Policies(); len(left) != 1 {
		t.Fatalf("the other project has the policies %v", left)
	}
}

func TestAccClusterPolicyWithAnApplicationCredential(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Senlin)
	w := acctest.NewProject(t).ApplicationCredentialWorkspace()
	for _, block := range []string{clusterPolicyHCL("p", "oldest", deletionPolicyType), `data "heat_cluster" "c" { name = "web" }`} {
		w.Write(`provider "heat" { max_retries = 0 }`, block)
		acctest.Lacks(t, w.PlanFails("an application credential cannot make"), "may pass")
	}
}
