//go:build acceptance

package senlin_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
)

// BenchmarkClusterPolicyOnTenClusters sets one whole `terraform apply`, which also makes the policy, against ten
// `openstack cluster policy attach` calls. Those are followed through the API, which costs them less than a command would.
func BenchmarkClusterPolicyOnTenClusters(b *testing.B) {
	project := acctest.NewProject(b)
	var names, bindings []string
	for i := range 10 {
		names = append(names, fmt.Sprint("cluster-", i))
		bindings = append(bindings, bindingHCL(names[i]))
	}
	clusters := project.NewClusters(names...)
	w := project.Workspace()
	w.Write(clusterPolicyHCL("p", "ours", deletionPolicyType, bindings...))

	var ours, baseline time.Duration
	for b.Loop() {
		start := time.Now()
		w.Apply()
		ours += time.Since(start)
		for _, cluster := range clusters {
			if !cluster.Bindings()["ours"] {
				b.Fatalf("%s lacks the policy", cluster.Name)
			}
		}
		w.Destroy()

		id := project.NewPolicy("theirs", deletionPolicyType, nil)
		start = time.Now()
		for _, cluster := range clusters {
			project.OpenStack("cluster", "policy", "attach", "--policy", id, cluster.ID)
			acctest.Eventually(b, "the attach ends", func() bool {
				active, err := project.Senlin().ActiveActions(context.Background(), cluster.ID)
				acctest.Must(b, err)
				return len(active) == 0
			})
		}
		baseline += time.Since(start)
		for _, cluster := range clusters {
			cluster.Change(senlin.Detach, id, false) // fails if the command did not attach
		}
		acctest.Must(b, project.Senlin().DeletePolicy(context.Background(), id))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/float64(b.N), "terraform-s")
	b.ReportMetric(baseline.Seconds()/float64(b.N), "openstack-cli-s")
	b.ReportMetric(ours.Seconds()/baseline.Seconds(), "ratio")
}
