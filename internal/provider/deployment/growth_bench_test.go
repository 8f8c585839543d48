//go:build acceptance

package deployment_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// BenchmarkBesideIdleDeployments changes ten deployments of one node: alone, beside 90 of the same state, which
// Terraform plans too, and beside 90 of another.
func BenchmarkBesideIdleDeployments(b *testing.B) {
	const changed, idle, samples = 10, 90, 3
	lab := newCostLab(b, 1)
	change := func(samples int) (seconds float64) {
		for range samples {
			lab.Write(lab.deployments("changed", changed, lab.nextCommand()))
			seconds += lab.timed(changed, func() { lab.Apply() })
		}
		return seconds / float64(samples)
	}
	change(1)
	alone := change(samples)
	lab.WriteFile("idle.tf", lab.deployments("idle", idle, "true"))
	lab.Apply()
	sameState := change(samples)
	lab.Run(0, "state", "rm", "heat_software_deployment.idle")
	lab.WriteFile("idle.tf", "")
	otherState := change(samples)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(alone, "alone-s")
	b.ReportMetric(sameState/alone, "same-state-times")
	b.ReportMetric(otherState/alone, "other-state-times")
}

// addStrangers stores deployments as another state would, on servers of their own, until the test ends.
func (l *costLab) addStrangers(count int) {
	rows, client := make([]heat.Deployment, count), l.project.Heat
	inParallel(l.t, count, func(ctx context.Context, i int) error {
		configID, err := client.CreateConfig(ctx, wire.Config{Name: "stranger", Group: wire.GroupScript, Config: wire.Quote("true")})
		if err == nil {
			rows[i], err = client.CreateDeployment(ctx, heat.Deployment{
				ServerID: fmt.Sprint("stranger-", i/10), ConfigID: configID, Action: wire.ActionCreate, Status: heat.DeploymentComplete,
				InputValues: map[string]json.RawMessage{"text": wire.Quote(strings.Repeat("x", 16<<10))},
			})
		}
		return err
	})
	l.t.Cleanup(func() {
		inParallel(l.t, count, func(ctx context.Context, i int) error { return client.DeleteDeployment(ctx, rows[i].ID) })
	})
}

// BenchmarkPlanBesideAnotherState plans four deployments on four nodes, alone and beside 1000 of 16 KiB each.
func BenchmarkPlanBesideAnotherState(b *testing.B) {
	const own, strangers, samples = 4, 1000, 8
	lab := newCostLab(b, own)
	lab.Write(lab.deployments("own", own, lab.nextCommand()))
	lab.Apply()
	plan := func() (mean commandCost) {
		for range samples {
			cost := measureCommand(b, lab.Workspace, "plan", "-detailed-exitcode")
			mean.seconds, mean.providerMiB = mean.seconds+cost.seconds/samples, mean.providerMiB+cost.providerMiB/samples
		}
		return mean
	}
	alone := plan()
	lab.addStrangers(strangers)
	beside := plan()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(alone.seconds, "alone-s")
	b.ReportMetric(alone.providerMiB, "alone-MiB")
	b.ReportMetric(beside.seconds/alone.seconds, "time-times")
	b.ReportMetric(beside.providerMiB/alone.providerMiB, "memory-times")
}

// BenchmarkLoudRuns has runs that each print 800 kB on one node. A "growth" of 1 is linear in their number.
// Terraform writes its whole state after each, which the provider's own processor time leaves out.
func BenchmarkLoudRuns(b *testing.B) {
	const few, many = 10, 40
	apply := func(count int) commandCost {
		lab := newCostLab(b, 1)
		lab.Write(lab.deployments("loud", count, lab.nextCommand()+"\nseq 1000000 1099999"))
		cost := measureCommand(b, lab.Workspace, "apply", "-auto-approve")
		lab.expectRuns(count)
		acctest.Contains(b, lab.Attr("heat_software_deployment.loud[0]", "stdout"), "1099999")
		lab.agents[0].Kill()
		return cost
	}
	small, large := apply(few), apply(many)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(small.seconds, "10-runs-s")
	b.ReportMetric(large.seconds, "40-runs-s")
	b.ReportMetric(large.seconds/many/(small.seconds/few), "growth")
	b.ReportMetric(large.providerCPU, "provider-cpu-s")
	b.ReportMetric(large.providerCPU/many/(small.providerCPU/few), "provider-cpu-growth")
	b.ReportMetric(large.providerMiB, "provider-MiB")
	b.ReportMetric(large.terraformCPU, "terraform-cpu-s")
	b.ReportMetric(large.terraformCPU/many/(small.terraformCPU/few), "terraform-cpu-growth")
}

// BenchmarkTimeoutOnASlowStore gives the time from a run's timeout to the end of the apply. The baseline runs meanwhile.
func BenchmarkTimeoutOnASlowStore(b *testing.B) {
	const timeout = 45 * time.Second
	type contender struct {
		unit         string
		delay        time.Duration
		apply        *acctest.Process
		began, ended time.Time
	}
	contenders := []*contender{{unit: "late-s"}, {unit: "late-on-a-slow-store-s", delay: 6 * time.Second}}
	for _, c := range contenders {
		lab := newCostLab(b, 1)
		proxy := lab.project.NewProxy()
		lab.Write(proxy.Provider(), lab.deployments("slow", 1, "true"))
		lab.Apply()
		lab.Write(proxy.Provider(), lab.deployments("slow", 1, "sleep 120", fmt.Sprintf("timeouts { update = %q }", timeout)))
		proxy.Delay(c.delay, acctest.ToSwift)
		c.apply = lab.Start("apply", "-auto-approve")
		acctest.Eventually(b, "the change begins", func() bool { return strings.Contains(c.apply.Output(), "Modifying...") })
		c.began = time.Now()
	}
	acctest.Eventually(b, "the applies end", func() (done bool) {
		done = true
		for _, c := range contenders {
			if !c.apply.Exited() {
				c.ended, done = time.Now(), false
			}
		}
		return done
	})
	b.ReportMetric(0, "ns/op")
	for _, c := range contenders {
		acctest.Contains(b, c.apply.Output(), "Timed out after 45s")
		acctest.Lacks(b, c.apply.Output(), "could not be cancelled")
		b.ReportMetric((c.ended.Sub(c.began) - timeout).Seconds(), c.unit)
	}
}
