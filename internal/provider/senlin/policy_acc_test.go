//go:build acceptance

package senlin_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
)

const (
	scalingPolicyType  = "senlin.policy.scaling-1.0"
	deletionPolicyType = "senlin.policy.deletion-1.1"
)

// attached maps names to whether their binding is enabled.
type attached = map[string]bool

func clusterPolicyHCL(label, name, policyType string, lines ...string) string {
	return fmt.Sprintf("resource \"heat_cluster_policy\" %q {\n name = %q\n type = %q\n %s\n}\n", label, name, policyType, strings.Join(lines, "\n "))
}

func bindingHCL(cluster string, lines ...string) string {
	return fmt.Sprintf("binding {\n cluster = %q\n %s\n}", cluster, strings.Join(lines, "\n "))
}

func expectOnCluster(t *testing.T, cluster *acctest.Cluster, want attached) {
	t.Helper()
	if got := cluster.Bindings(); !maps.Equal(got, want) {
		t.Fatalf("cluster %s has %v, want %v", cluster.Name, got, want)
	}
}

func expectBindingsInState(t *testing.T, w *acctest.Workspace, label string, want attached) {
	t.Helper()
	var blocks []struct {
		Cluster string
		Enabled bool
	}
	acctest.Must(t, json.Unmarshal([]byte(w.Attr("heat_cluster_policy."+label, "binding")), &blocks))
	got := attached{}
	for _, block := range blocks {
		got[block.Cluster] = block.Enabled
	}
	if !maps.Equal(got, want) {
		t.Fatalf("state has the bindings %v, want %v", got, want)
	}
}

// expectPolicyActions counts the attaches, updates and detaches that a cluster has ever had.
func expectPolicyActions(t *testing.T, cluster *acctest.Cluster, attaches, updates, detaches int) {
	t.Helper()
	count := map[string]int{}
	for _, action := range cluster.History() {
		count[action.Kind]++
	}
	got := [3]int{count["CLUSTER_ATTACH_POLICY"], count["CLUSTER_UPDATE_POLICY"], count["CLUSTER_DETACH_POLICY"]}
	if want := [3]int{attaches, updates, detaches}; got != want {
		t.Fatalf("cluster %s had %v attaches, updates and detaches, want %v", cluster.Name, got, want)
	}
}

func TestAccClusterPolicyLifeCycle(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	clusters := project.NewClusters("web", "api", "db")
	web, api, db := clusters[0], clusters[1], clusters[2]
	w := project.Workspace()
	const address = "heat_cluster_policy.p"
	write := func(name string, lines ...string) { w.Write(clusterPolicyHCL("p", name, deletionPolicyType, lines...)) }

	write("oldest", `properties = { criteria = "OLDEST_FIRST", grace_period = 5 }`, bindingHCL("web"), bindingHCL(api.ID, "enabled = false"))
	w.Apply()
	id := w.Attr(address, "id")
	w.Expect(address, "project_id", project.ID)
	expectOnCluster(t, web, attached{"oldest": true})
	expectOnCluster(t, api, attached{"oldest": false})
	expectBindingsInState(t, w, "p", attached{"web": true, api.ID: false})

	t.Log("order, defaults, nulls and the spelling of numbers are no change")
	respelt := `properties = tomap({ criteria = "OLDEST_FIRST", grace_period = "5.0", destroy_after_deletion = true, hooks = null })`
	write("oldest", respelt, bindingHCL(api.ID, "enabled = false"), bindingHCL("web", "enabled = true"))
	w.PlanIsEmpty()

	t.Log("rename, move from web to db, and enable on api, now by name")
	write("renamed", respelt, bindingHCL("db"), bindingHCL("api"))
	w.Apply()
	w.Expect(address, "id", id)
	expectOnCluster(t, web, attached{})
	expectOnCluster(t, api, attached{"renamed": true})
	expectOnCluster(t, db, attached{"renamed": true})
	expectPolicyActions(t, api, 1, 1, 0)

	t.Log("drift: one binding added, one removed, one disabled")
	web.Change(senlin.Attach, id, true)
	db.Change(senlin.Detach, id, false)
	api.Change(senlin.Update, id, false)
	w.Apply("-refresh-only")
	expectBindingsInState(t, w, "p", attached{"web": true, "api": false})
	w.Apply()
	expectOnCluster(t, web, attached{})
	expectOnCluster(t, api, attached{"renamed": true})
	expectOnCluster(t, db, attached{"renamed": true})

	t.Log("removing the properties replaces the attached policy")
	write("renamed", bindingHCL("db"), bindingHCL("api", "enabled = false"))
	acctest.Contains(t, w.Apply(), "must be replaced")
	if policies := project.Policies(); len(policies) != 1 || policies[0].ID == id || len(policies[0].Spec.Properties) != 0 {
		t.Fatalf("after replacing %s the project has %+v", id, policies)
	}
	expectOnCluster(t, api, attached{"renamed": false})
	expectOnCluster(t, db, attached{"renamed": true})
	w.PlanIsEmpty()
	write("renamed", `properties = { criteria = "RANDOM", hooks = {} }`, bindingHCL("db"), bindingHCL("api", "enabled = false"))
	w.PlanIsEmpty()

	t.Log("destroy, from state that still lists a cluster that is gone")
	db.Delete()
	w.Run(0, "destroy", "-auto-approve", "-refresh=false")
	expectOnCluster(t, api, attached{})
	if policies := project.Policies(); len(policies) != 0 {
		t.Fatalf("destroy left %+v", policies)
	}
}

func TestAccClusterPolicyFiveOnOneCluster(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	web := project.NewClusters("web")[0]
	w := project.Workspace()
	binding := `binding { cluster = terraform_data.late.output.cluster }`
	w.Write(
		`resource "terraform_data" "late" { input = { cluster = "web", step = 3, clusters = ["web"] } }`,
		clusterPolicyHCL("out", "out", scalingPolicyType, `properties = { event = "CLUSTER_SCALE_OUT", adjustment = { number = terraform_data.late.output.step } }`, binding),
		clusterPolicyHCL("in", "in", scalingPolicyType, `properties = { event = "CLUSTER_SCALE_IN", adjustment = {} }`, binding),
		clusterPolicyHCL("spare", "spare", scalingPolicyType, `properties = sensitive({ event = "CLUSTER_SCALE_OUT", adjustment = { number = 7 } })`,
			"dynamic \"binding\" {\n for_each = terraform_data.late.output.clusters\n content {\n cluster = binding.value\n enabled = false\n}\n}"),
		clusterPolicyHCL("deletion", "deletion", deletionPolicyType, binding),
		clusterPolicyHCL("batch", "batch", "senlin.policy.batch-1.0", `properties = { pause_time = 1 }`, binding),
	)
	w.Apply()
	expectOnCluster(t, web, attached{"out": true, "in": true, "spare": false, "deletion": true, "batch": true})
	expectPolicyActions(t, web, 5, 0, 0)

	t.Log("a scale-out adds the enabled policy's three nodes, not one")
	web.ScaleOut()
	w.WriteFile("data.tf", fmt.Sprintf(`
data "heat_cluster" "by_name" { name = "web" }
data "heat_cluster" "by_id" { id = %q }`, web.ID))
	acctest.Contains(t, w.Apply(), "0 added, 0 changed, 0 destroyed")
	for _, address := range []string{"data.heat_cluster.by_name", "data.heat_cluster.by_id"} {
		for path, want := range map[string]string{
			"id": web.ID, "name": "web", "status": "ACTIVE", "size": "3", "desired_capacity": "3", "min_size": "0", "max_size": "10",
			"bindings.0.policy_name": "batch", "bindings.0.enabled": "true", "bindings.1.policy_type": deletionPolicyType,
			"bindings.4.policy_id": w.Attr("heat_cluster_policy.spare", "id"), "bindings.4.enabled": "false",
		} {
			w.Expect(address, path, want)
		}
	}
	w.Destroy()
	expectOnCluster(t, web, attached{})
	expectPolicyActions(t, web, 5, 0, 5)
}

// Senlin accepts the attach of a second policy of one type, and fails it later.
func TestAccClusterPolicyAcceptedIsNotDone(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	clusters := project.NewClusters("free", "taken")
	free, taken := clusters[0], clusters[1]
	squatter := project.NewPolicy("squatter", deletionPolicyType, nil)
	taken.Change(senlin.Attach, squatter, true)
	w := project.Workspace()
	conflict := []string{`attaching the policy to cluster "taken" (` + taken.ID, "FAILED", "Only one instance of policy type", `Detach policy "squatter"`}

	w.Write(clusterPolicyHCL("p", "mine", deletionPolicyType, bindingHCL("free"), bindingHCL("taken")))
	w.ApplyFails(append(conflict, "terraform untaint")...)
	expectBindingsInState(t, w, "p", attached{"free": true})
	if status := w.State()["heat_cluster_policy.p"].Status; status != "tainted" {
		t.Fatalf("the policy is %q, want tainted", status)
	}

	t.Log("an update that fails saves what it did")
	w.Run(0, "untaint", "heat_cluster_policy.p")
	w.Write(clusterPolicyHCL("p", "renamed", deletionPolicyType, bindingHCL("free", "enabled = false"), bindingHCL("taken")))
	w.ApplyFails(conflict...)
	w.Expect("heat_cluster_policy.p", "name", "renamed")
	expectBindingsInState(t, w, "p", attached{"free": false})

	taken.Change(senlin.Detach, squatter, false)
	w.Apply()
	expectOnCluster(t, taken, attached{"renamed": true})
	expectPolicyActions(t, free, 1, 1, 0)

	t.Log("a policy that was deleted outside Terraform is made again")
	id := w.Attr("heat_cluster_policy.p", "id")
	free.Change(senlin.Detach, id, false)
	taken.Change(senlin.Detach, id, false)
	acctest.Must(t, project.Senlin().DeletePolicy(t.Context(), id))
	w.PlanChanges("1 to add, 0 to change, 0 to destroy")
}

func TestAccClusterPolicyLockedCluster(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	clusters := project.NewClusters("free", "busy", "old")
	free, busy, old := clusters[0], clusters[1], clusters[2]
	holder, unlock := busy.Lock()
	w := project.Workspace()
	write := func(lines ...string) { w.Write(clusterPolicyHCL("p", "mine", deletionPolicyType, lines...)) }

	t.Log("Ctrl-C ends a wait that would last as long as the lock")
	write(bindingHCL("old"), bindingHCL("busy"))
	apply := w.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the cluster that is not locked has the policy", func() bool { return old.Bindings()["mine"] })
	apply.Interrupt()
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, `attaching the policy to cluster "busy"`, "interrupted")
	w.Expect("heat_cluster_policy.p", "id", project.Policies()[0].ID)
	acctest.Lacks(t, w.Attr("heat_cluster_policy.p", "binding"), "busy")
	w.Run(0, "untaint", "heat_cluster_policy.p")

	t.Log("a timeout names the lock")
	write(bindingHCL("old"), bindingHCL("busy"), `timeouts { update = "8s" }`)
	w.ApplyFails(`cluster "busy"`, "timed out waiting for the cluster's lock", holder, "CLUSTER_SCALE_OUT")
	expectBindingsInState(t, w, "p", attached{"old": true})

	t.Log("the next apply outlasts the lock")
	write(bindingHCL("old"), bindingHCL("free"), bindingHCL("busy"))
	apply = w.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the cluster that is not locked has the policy", func() bool { return free.Bindings()["mine"] })
	unlock()
	if printed, code := apply.Wait(); code != 0 {
		t.Fatal(printed)
	}
	expectOnCluster(t, busy, attached{"mine": true})
	expectBindingsInState(t, w, "p", attached{"old": true, "free": true, "busy": true})
}

func TestAccClusterPolicyImport(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	clusters := project.NewClusters("web", "twin", "twin")
	web, twin := clusters[0], clusters[1]
	id := project.NewPolicy("grow", scalingPolicyType, map[string]any{
		"event": "CLUSTER_SCALE_OUT", "adjustment": map[string]any{"number": json.Number("2.0"), "best_effort": "no", "min_step": 1},
	})
	web.Change(senlin.Attach, id, true)
	twin.Change(senlin.Attach, id, false)
	config := func(webAs string) string {
		return clusterPolicyHCL("p", "grow", scalingPolicyType, `properties = { event = "CLUSTER_SCALE_OUT", adjustment = { number = 2 } }`,
			bindingHCL(webAs), bindingHCL(twin.ID, "enabled = false"))
	}
	importing := func(t *testing.T, webAs, line, want string) {
		t.Helper()
		w := acctest.NewWorkspace(t, project.Env()...)
		w.Write(config(webAs), "import {\n to = heat_cluster_policy.p\n "+line+"\n}")
		acctest.Contains(t, w.Apply(), want)
		w.Expect("heat_cluster_policy.p", "id", id)
		expectBindingsInState(t, w, "p", attached{webAs: true, twin.ID: false})
		expectPolicyActions(t, web, 1, 0, 0)
		expectPolicyActions(t, twin, 1, 0, 0)
	}

	w := project.Workspace()
	w.Write(config("web"))
	w.ApplyFails(`a policy named "grow" already exists`, "import {", fmt.Sprintf("id = %q", id))
	if policies := project.Policies(); len(policies) != 1 {
		t.Fatalf("a twin was made: %+v", policies)
	}
	t.Run("by name", func(t *testing.T) { importing(t, "web", `id = "grow"`, "1 imported, 0 added, 0 changed, 0 destroyed") })
	t.Run("by id, with a cluster by id", func(t *testing.T) {
		importing(t, web.ID, fmt.Sprintf("id = %q", id), "1 imported, 0 added, 1 changed, 0 destroyed")
	})
	t.Run("by identity", func(t *testing.T) {
		if !strings.Contains(w.Run(0, "providers", "schema", "-json"), "resource_identity_schemas") {
			t.Skip("import by identity needs Terraform 1.12")
		}
		importing(t, "web", fmt.Sprintf("identity = { id = %q }", id), "1 imported, 0 added, 0 changed, 0 destroyed")
	})

	other := project.NewPolicy("grow", deletionPolicyType, nil)
	acctest.Contains(t, w.Run(1, "import", "heat_cluster_policy.p", "grow"), `2 policies are named "grow"`, id, other)
	acctest.Contains(t, w.Run(1, "import", "heat_cluster_policy.p", id[:8]), "no policy with the name or id")
}

func TestAccClusterPolicyRefusals(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	web := project.NewClusters("web")[0]
	w := project.Workspace()

	w.Write(
		clusterPolicyHCL("name", "two words", deletionPolicyType),
		clusterPolicyHCL("version", "a", "senlin.policy.scaling"),
		clusterPolicyHCL("text", "b", deletionPolicyType, `properties = "criteria: RANDOM"`),
		clusterPolicyHCL("twice", "c", deletionPolicyType, bindingHCL("web"), bindingHCL("web", "enabled = false")),
	)
	acctest.Contains(t, w.Run(1, "validate"), "name may hold only", "type must be a policy type with its version",
		"properties must be an object, not a string", `Cluster "web" has two bindings`)

	w.Write(
		`resource "terraform_data" "late" { input = 1 }`,
		clusterPolicyHCL("type", "a", "senlin.policy.scalling-1.0"),
		clusterPolicyHCL("key", "b", scalingPolicyType, `properties = { event = "CLUSTER_SCALE_IN", adjustment = { number = terraform_data.late.output, cooldwn = 1 } }`),
		clusterPolicyHCL("choice", "c", deletionPolicyType, `properties = { criteria = "OLDEST" }`),
		clusterPolicyHCL("missing", "d", scalingPolicyType, `properties = { event = "CLUSTER_SCALE_IN" }`),
		clusterPolicyHCL("rule", "e", scalingPolicyType, `properties = { event = "CLUSTER_SCALE_IN", adjustment = { number = 0 } }`),
		fmt.Sprintf(`data "heat_cluster" "prefix" { id = %q }`, web.ID[:8]),
	)
	w.PlanFails(`did you mean "senlin.policy.scaling-1.0"?`, `properties.adjustment has the unknown key "cooldwn"; did you mean "cooldown"?`,
		"properties.criteria must be one of OLDEST_FIRST", "properties.adjustment is required", "the 'number' for 'adjustment' must be > 0",
		`no cluster with the name or id "`+web.ID[:8])

	t.Log("a wrong cluster is found before anything is made")
	w.Write(clusterPolicyHCL("typo", "a", deletionPolicyType, bindingHCL("wbe")), clusterPolicyHCL("both", "b", deletionPolicyType, bindingHCL("web"), bindingHCL(web.ID)))
	w.ApplyFails(`no cluster with the name or id "wbe"; did you mean "web"?`, "one by name and one by id")
	if policies := project.Policies(); len(policies) != 0 {
		t.Fatalf("the failed apply left %+v", policies)
	}

	t.Log("a cloud without Senlin")
	w.Write(project.Provider(`endpoint_overrides = { clustering = "no-such-service" }`), clusterPolicyHCL("p", "a", deletionPolicyType), `data "heat_cluster" "c" { name = "web" }`)
	w.PlanFails("Cannot check the cluster policy", "Cannot read the cluster", "has no public endpoint for Senlin", "Senlin is retired upstream")
}
