//go:build acceptance

package deployment_test

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func (r *siteRig) document() []byte {
	object, err := r.project.Objects.Get(context.Background(), r.node.Container(), "document", 1<<20)
	acctest.Must(r.t, err)
	return object.Body
}

func (r *siteRig) putDocument(body []byte) {
	err := r.project.Objects.Put(context.Background(), r.node.Container(), "document", body)
	acctest.Must(r.t, err)
}

func (r *siteRig) awaitObject(suffix string) {
	acctest.Eventually(r.t, "the node has a "+suffix, func() bool {
		return strings.Contains(strings.Join(r.project.SwiftNames(r.node.Container(), "run-"), " "), suffix)
	})
}

func (r *siteRig) awaitListed() []byte {
	var document []byte
	acctest.Eventually(r.t, "the run is listed", func() bool {
		document = r.document()
		return strings.Contains(string(document), `"name":"site"`)
	})
	return document
}

func TestAccDeploymentTimeoutsSayHowFarTheRunGot(t *testing.T) {
	r := newSiteRig(t)
	r.site(`input_values = { word = "unseen" }`, `instance_id = "i-right"`, `timeouts { create = "8s" }`)
	apply := r.Start("apply", "-auto-approve")
	stale := r.awaitListed()
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, `deployment "site" failed on node "web"`, "Timed out after 8s: the node never picked the run up", "No agent has ever reported")
	r.Expect(siteAddress, "status", "FAILED")

	wrong := r.startAgent("i-wrong")
	acctest.Eventually(t, "the agent reports", func() bool {
		status, _ := r.project.Nodes().Status(context.Background(), r.node.ID)
		return status != nil
	})
	r.ApplyFails(`has the instance id "i-wrong", but instance_id is "i-right"`)
	wrong.Kill()

	// A late write brings the first run back, but its cancellation holds.
	r.putDocument(stale)
	right := r.startAgent("i-right")
	acctest.Eventually(t, "the agent drops the run", func() bool { return strings.Contains(right.Output(), "cancel") })
	r.expectRuns("")

	r.mark("hold")
	r.site(`input_values = { word = "slow" }`, `instance_id = "i-right"`, `timeouts { create = "15s" }`)
	r.ApplyFails("Timed out after 15s", "The run started at", "It last printed: working on slow")
	r.awaitRuns("CREATE slow, stopped")
}

func TestAccDeploymentThatCannotStartSaysWhyBeforeItsTimeout(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("i-wrong")
	r.site(`instance_id = "i-right"`)
	r.Env = append(r.Env, "TF_LOG_PROVIDER=warn")
	apply := r.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the cause reaches the log", func() bool { return strings.Contains(apply.Output(), "but instance_id is") })
	apply.Interrupt()
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, "It had not started. The agent on host", `has the instance id "i-wrong", but instance_id is "i-right"`)
}

func TestAccDeploymentInterruptedIsWaitedForByTheNextApply(t *testing.T) {
	r := newSiteRig(t)
	r.mark("hold")
	r.site(`input_values = { word = "long" }`)
	apply := r.Start("apply", "-auto-approve")

	// Another pipeline's late write drops the run, and the waiter lists it again.
	r.awaitListed()
	r.putDocument([]byte(`{"deployments":[]}`))
	r.awaitListed()

	r.startAgent("")
	r.awaitRuns("CREATE long")
	apply.Interrupt()
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, "Stopped waiting for the deployment")
	r.Expect(siteAddress, "status", "IN_PROGRESS")
	if status := r.State()[siteAddress].Status; status != "" {
		t.Fatalf("the deployment is %s", status)
	}

	r.Env = append(r.Env, "TF_LOG_PROVIDER=debug")
	apply = r.Start("apply", "-auto-approve")
	acctest.Eventually(t, "the progress reaches the log", func() bool { return strings.Contains(apply.Output(), `output="working on long"`) })
	r.unmark("hold")
	printed, _ = apply.Wait()
	key := r.project.SigningKey(r.node.Container())
	acctest.Contains(t, printed, "Apply complete", "OpenStack request", "/software_deployments")
	acctest.Lacks(t, printed, acctest.Password, acctest.Signature(), key, "gAAAAA")
	r.Expect(siteAddress, "outputs.said", "long")
	r.expectRuns("CREATE long")
}

func TestAccDeploymentWithoutWaiting(t *testing.T) {
	r := newSiteRig(t)
	r.site(`input_values = { word = "never" }`, `wait = false`)
	r.Apply()
	r.Expect(siteAddress, "status", "IN_PROGRESS")
	r.PlanIsEmpty()

	r.putDocument([]byte(`{"deployments":[]}`))
	acctest.Contains(t, r.Apply(), "missing from the node's document")
	r.awaitListed()

	// A run that has not started gives way to a newer one, which is still the CREATE.
	r.site(`input_values = { word = "one" }`, `wait = false`)
	r.Apply()
	r.startAgent("")
	r.awaitObject("-result")
	// Showing a deployment makes Heat look for its result, if it knows where.
	r.project.Do(openstack.Orchestration, openstack.Request{Method: http.MethodGet, Path: []string{"software_deployments", r.Attr(siteAddress, "id")}})
	acctest.Contains(t, r.Apply(), "No changes")
	r.Expect(siteAddress, "outputs.said", "one")
	r.expectStored("site source")
	acctest.Lacks(t, string(r.document()), `"name":"site"`)

	r.mark("fail")
	r.site(`input_values = { word = "two" }`, `wait = false`)
	r.Apply()
	r.awaitObject("-result")
	r.PlanChanges("failed while nothing was waiting", "no luck with two")

	r.unmark("fail")
	r.mark("hold")
	r.Apply()
	r.awaitRuns("CREATE one, UPDATE two, UPDATE two")
	r.Destroy()
	r.awaitRuns("CREATE one, UPDATE two, UPDATE two, stopped")
	r.expectStored("")
}

func TestAccDeploymentReportsExpiredURLsAsExpired(t *testing.T) {
	r := newSiteRig(t)
	r.site(`wait = false`)
	r.Apply()
	row := r.rows()[0]
	var record map[string]any
	acctest.Must(t, json.Unmarshal(row.InputValues["deploy_terraform"], &record))
	record["run"].(map[string]any)["expires"] = "2020-02-03T00:00:00Z"
	aged, _ := json.Marshal(record)
	_, err := r.project.Heat.UpdateDeployment(context.Background(), row.ID, heat.Deployment{InputValues: map[string]json.RawMessage{"deploy_terraform": aged}})
	acctest.Must(t, err)
	r.PlanChanges("signed URLs expired on 2020-02-03")
}

func TestAccSilenceExcusesNoDelete(t *testing.T) {
	r := newSiteRig(t)
	const instance = "6f1c0d0e-0000-4000-8000-000000000000" // it looks like one of Nova's, but never was
	agent := r.startAgent(instance)
	r.site(withDelete, `timeouts { delete = "20s" }`)
	r.Apply()
	agent.Kill()
	acctest.Contains(t, r.Run(1, "destroy", "-auto-approve"), `DELETE of deployment "site" failed`, "Timed out after 20s", "last reported at", "stays in state")
	agent.Restart()
	r.Destroy()
	r.expectRuns("CREATE none, DELETE none")
	r.expectStored("")
}
