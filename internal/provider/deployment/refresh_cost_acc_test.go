//go:build acceptance

package deployment_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccRefreshAsksNothingForEachDeployment(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b", "c", "d", "e", "f")
	proxy := lab.project.NewProxy()
	handful := int64(7) // signing in, the config, three deployments one by one, one listing for the rest, and one of containers
	if acctest.Has(acctest.S3) {
		handful++ // the listing that checks the bucket's settings
	}
	deployments := groupBlock(1, "servers = local.servers") + `
resource "heat_software_deployment" "single" {
  for_each     = local.servers
  name         = "single"
  server_id    = each.value
  config_id    = heat_software_config.app.id
  input_values = { release = 0 }
}`
	byID := "locals {\n" + lab.servers("a", "b", "c", "d", "e", "f") + "\n}"
	lab.Write(proxy.Provider(), deployments, byID)
	lab.Apply()
	lab.seen += len(lab.newRuns())

	expectRequests := func(wantStatuses, mostOthers int64) {
		t.Helper()
		var statuses, others atomic.Int64
		proxy.Inject(func(call acctest.Call) acctest.Fault {
			if strings.HasSuffix(call.Path, "/status") {
				statuses.Add(1)
			} else {
				others.Add(1)
			}
			return acctest.NoFault
		})
		lab.PlanIsEmpty()
		if statuses.Load() != wantStatuses || others.Load() > mostOthers {
			t.Fatalf("a refresh read %d statuses and made %d other requests, want %d and at most %d", statuses.Load(), others.Load(), wantStatuses, mostOthers)
		}
	}
	expectRequests(6, handful)

	// The deployments share the status that a node's own read has fetched, beside its record and its pending runs.
	lab.Write(proxy.Provider(), deployments, fmt.Sprintf(`
locals { servers = { for label, node in data.heat_node.all : label => node.id } }
data "heat_node" "all" {
  for_each = %s
  id       = each.value
}`, strings.TrimPrefix(lab.servers("a", "b", "c", "d", "e", "f"), "servers = ")))
	expectRequests(6, handful+2*6)

	lab.rebuild("b")
	lab.Write(proxy.Provider("detect_rebuilds = false"), deployments, byID)
	expectRequests(0, handful)
	lab.Write(proxy.Provider("detect_rebuilds = false"), strings.Replace(deployments, "release = 1", "release = 2", 1), byID)
	lab.Apply()
	lab.ran("a UPDATE 2", "b CREATE 2", "c UPDATE 2", "d UPDATE 2", "e UPDATE 2", "f UPDATE 2")

	lab.Write(proxy.Provider(), strings.Replace(deployments, "release = 1", "release = 2", 1), byID)
	lab.Apply()
	lab.ran("b CREATE 0")
}
