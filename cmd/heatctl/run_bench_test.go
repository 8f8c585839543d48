//go:build acceptance

package main

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// settlingTime is how long a new agent polls more often than an idle one.
const settlingTime = 8 * time.Second

// BenchmarkRunAgainstSSH runs echo on every node, at default settings, and with as many ssh at once on loopback.
// "first" is on idle agents, at evenly spread moments of their polling, and "next" follows a few seconds later.
func BenchmarkRunAgainstSSH(b *testing.B) {
	for _, race := range []struct{ size, samples int }{{1, 6}, {20, 3}} {
		b.Run(fmt.Sprint(race.size, "-nodes"), func(b *testing.B) {
			project, server := acctest.NewProject(b), acctest.StartSSHServer(b)
			heatctl, agents := project.Heatctl(), startIdleNodes(b, project, race.size)
			timeRun := func() time.Duration {
				began := time.Now()
				printed := heatctl.Run(0, "run", "web-*", "--", "echo", "hello")
				if strings.Count(printed.Stdout, "hello\n") != race.size {
					b.Fatalf("it printed %+v", printed)
				}
				return time.Since(began)
			}
			var first, next, ssh time.Duration
			for sample := range race.samples {
				for _, agent := range agents {
					agent.Restart() // it forgets its last command
				}
				spread := wire.DefaultPollInterval * time.Duration(sample) / time.Duration(race.samples)
				time.Sleep(settlingTime + spread)
				first += timeRun()
				time.Sleep(wire.DefaultPollInterval + spread)
				next += timeRun()
			}
			for _, agent := range agents {
				agent.Kill() // their polls must not slow the baseline
			}
			for range race.samples {
				ssh += timeSSH(b, server, race.size)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(first.Seconds()/float64(race.samples), "first-s")
			b.ReportMetric(next.Seconds()/float64(race.samples), "next-s")
			b.ReportMetric(ssh.Seconds()/float64(race.samples), "ssh-s")
		})
	}
}

func startIdleNodes(b *testing.B, project *acctest.Project, count int) (agents []*acctest.Agent) {
	nodes := project.Nodes()
	for i := range count {
		made, err := nodes.Create(b.Context(), node.Spec{Name: fmt.Sprint("web-", i)})
		acctest.Must(b, err)
		agents = append(agents, acctest.StartAgent(b, made.AgentConfig, ""))
	}
	return agents
}

func timeSSH(b *testing.B, server *acctest.SSHServer, count int) time.Duration {
	began := time.Now()
	var logins errgroup.Group
	for range count {
		logins.Go(func() error {
			printed, err := exec.Command("ssh", append(server.Options(), "127.0.0.1", "echo", "hello")...).Output()
			if err == nil && string(printed) != "hello\n" {
				return fmt.Errorf("ssh printed %q", printed)
			}
			return err
		})
	}
	acctest.Must(b, logins.Wait())
	return time.Since(began)
}
