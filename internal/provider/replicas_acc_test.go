//go:build acceptance

package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// siteOn is a node whose deployment installs the workspace's dist/ at target, and notes the page that it finds there.
func siteOn(lab *acctest.FaultLab, node, target string) string {
	script := fmt.Sprintf("#!/bin/sh\necho \"%s $deploy_action $(cat '%s/page')\" >>'%s'\n", node, target, lab.Ledger)
	return fmt.Sprintf(`
resource "heat_node" %[1]q {
  name          = %[1]q
  poll_interval = "1s"
}
resource "heat_software_deployment" %[1]q {
  name      = "site"
  server_id = heat_node.%[1]s.id
  script    = %[2]q
  files     = { %[3]q = { source = "dist" } }
  actions   = ["CREATE", "UPDATE", "DELETE"]
}`, node, script, target)
}

func TestAccReplicasCarryALifeCycleWithFiles(t *testing.T) {
	t.Parallel()
	type fault = func(*acctest.Replicas)
	nothing := func(*acctest.Replicas) {}
	stop := func(r *acctest.Replicas) { r.Stop(0) }
	start := func(r *acctest.Replicas) { r.Start(0) }
	blank := func(r *acctest.Replicas) { r.Blank(0) }
	// Nothing is replicated, so a server that comes back is out of date until the end.
	for name, faults := range map[string]struct{ beforeCreate, beforeUpdate, beforeDestroy fault }{
		"healthy":                  {nothing, nothing, nothing},
		"a server is always down":  {stop, nothing, nothing},
		"a server misses a change": {nothing, stop, start},
		"a disk is blank":          {nothing, blank, nothing},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := acctest.NewFaultLab(t, "web", "db")
			replicas := lab.Project.OwnReplicas()
			machines := t.TempDir()
			web, db := siteOn(lab, "web", filepath.Join(machines, "web")), siteOn(lab, "db", filepath.Join(machines, "db"))

			faults.beforeCreate(replicas)
			lab.WriteFile("dist/page", "v1")
			lab.WriteFile("dist/logo", "the same in both releases")
			lab.Write(lab.Project.Provider(), web)
			lab.MustFinish("apply")
			agentConfig := lab.Attr(acctest.WebNode, "agent_config")

			faults.beforeUpdate(replicas)
			lab.PlanIsEmpty()
			lab.WriteFile("dist/page", "v2")
			lab.Write(lab.Project.Provider(), web, db)
			acctest.Contains(t, lab.MustFinish("apply"), "2 added, 1 changed, 0 destroyed")
			lab.Expect(acctest.WebNode, "agent_config", agentConfig)
			logo, err := os.ReadFile(filepath.Join(machines, "db/logo"))
			acctest.Must(t, err)
			acctest.Contains(t, string(logo), "the same in both releases")

			faults.beforeDestroy(replicas)
			lab.PlanIsEmpty()
			lab.MustFinish("destroy")
			lab.ExpectRuns("web CREATE v1", "web UPDATE v2", "db CREATE v2", "web DELETE v2", "db DELETE v2")

			replicas.Start(0)
			replicas.Replicate()
			lab.ExpectHoldings(acctest.Holdings{})
			if left := lab.Project.SwiftNames(lab.Project.Store(), "files-"); len(left) > 0 {
				t.Errorf("left in the store: %s", strings.Join(left, " "))
			}
		})
	}
}

// The proxy waits for both of the server's disks at every write, and at every read of the newest copy. With Swift's own
// ten seconds that adds up to many minutes, so its name keeps it out of `make check`.
func TestAccHungServerOnlySlowsAnApply(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web")
	replicas := lab.Project.OwnReplicas()
	lab.WriteFile("dist/page", "v1")
	lab.Write(lab.Project.Provider(), siteOn(lab, "web", filepath.Join(t.TempDir(), "web")))
	lab.MustFinish("apply")

	replicas.Hang(0)
	lab.WriteFile("dist/page", "v2")
	printed, _ := lab.Start("apply", "-auto-approve").WaitUpTo(40 * time.Minute)
	acctest.Contains(t, printed, "Apply complete! Resources: 0 added, 1 changed, 0 destroyed")
	lab.ExpectRuns("web CREATE v1", "web UPDATE v2")

	t.Log("the server wakes, and carries out what it had taken")
	replicas.Start(0)
	lab.PlanIsEmpty()
	lab.MustFinish("destroy")
	lab.ExpectRuns("web CREATE v1", "web UPDATE v2", "web DELETE v2")
}
