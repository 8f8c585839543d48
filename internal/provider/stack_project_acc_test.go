//go:build acceptance

package provider_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// newProjectOfAnAdmin returns a project whose user has the role with which Heat and Senlin show every project.
func newProjectOfAnAdmin(t *testing.T) *acctest.Project {
	t.Helper()
	p, keystone := acctest.NewProject(t), acctest.AdminKeystone(t)
	var found struct{ Roles []struct{ ID string } }
	_, err := keystone.Do(t.Context(), openstack.Request{Method: http.MethodGet, Path: []string{"roles"}, Query: url.Values{"name": {"admin"}}, Into: &found})
	acctest.Must(t, err)
	_, err = keystone.Do(t.Context(), openstack.Request{Method: http.MethodPut, Path: []string{"projects", p.ID, "users", p.UserID, "roles", found.Roles[0].ID}})
	acctest.Must(t, err)
	return p
}

func TestAccStackKeepsToItsProjectAsAdmin(t *testing.T) {
	t.Parallel()
	theirs, project := newStackLab(t), newProjectOfAnAdmin(t)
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

func TestAccClusterPolicyKeepsToItsProjectAsAdmin(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Senlin)
	theirs, ours := acctest.NewProject(t), newProjectOfAnAdmin(t)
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

func applicationCredentialWorkspace(t *testing.T) *acctest.Workspace {
	t.Helper()
	p := acctest.NewProject(t)
	var made struct {
		Credential struct{ ID, Secret string } `json:"application_credential"`
	}
	p.Do("identity", openstack.Request{
		Method: http.MethodPost, Path: []string{"users", p.UserID, "application_credentials"}, Into: &made,
		JSON: map[string]map[string]string{"application_credential": {"name": "pipeline"}},
	})
	return acctest.NewWorkspace(t, "OS_AUTH_URL="+p.AuthURL, "OS_REGION_NAME="+acctest.Region(),
		"OS_APPLICATION_CREDENTIAL_ID="+made.Credential.ID, "OS_APPLICATION_CREDENTIAL_SECRET="+made.Credential.Secret)
}

func TestAccClusterPolicyWithAnApplicationCredential(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Senlin)
	w := applicationCredentialWorkspace(t)
	for _, block := range []string{clusterPolicyHCL("p", "oldest", deletionPolicyType), `data "heat_cluster" "c" { name = "web" }`} {
		w.Write(`provider "heat" { max_retries = 0 }`, block)
		acctest.Lacks(t, w.PlanFails("an application credential cannot make"), "may pass")
	}
}

func TestAccStackWithAnApplicationCredential(t *testing.T) {
	t.Parallel()
	w := applicationCredentialWorkspace(t)
	w.WriteFile("main.yaml", hotVersion)
	w.Write(`provider "heat" { max_retries = 0 }`, stackBlock(""))
	acctest.Lacks(t, w.ApplyFails("an application credential cannot make", "sign in with a password"), "may pass")
}
