//go:build acceptance

package deployment_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// BenchmarkAgainstSSH changes one script on every node, at default settings. "idle" is on agents that have had no
// run lately, and "again" is a further change some seconds after that one.
func BenchmarkAgainstSSH(b *testing.B) {
	for _, race := range []struct{ size, samples int }{{1, 10}, {20, 3}, {200, 1}} {
		b.Run(fmt.Sprint(race.size, "-nodes"), func(b *testing.B) {
			lab := newCostLab(b, race.size)
			idle, again := lab.timeChanges(race.samples)
			for _, agent := range lab.agents {
				agent.Kill() // their polls must not slow the baselines
			}
			ansible, remoteExec := lab.timeSSH(race.samples)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(idle, "idle-s")
			b.ReportMetric(again, "again-s")
			b.ReportMetric(ansible, "ansible-s")
			b.ReportMetric(again/ansible, "again/ansible")
			b.ReportMetric(remoteExec, "remote-exec-s")
		})
	}
}

// timeChanges starts its applies at evenly spread moments of an agent's polling.
func (l *costLab) timeChanges(samples int) (idle, again float64) {
	size := len(l.ids)
	change := func(lines ...string) float64 {
		if size == 1 {
			l.Write(l.deployments("app", 1, l.nextCommand()))
		} else {
			l.Write(l.group(l.nextCommand(), lines...))
		}
		return l.timed(size, func() { l.Apply() })
	}
	change(fmt.Sprint("batch_size = ", size))
	for sample := range samples {
		settling := agentSettling + wire.DefaultPollInterval*time.Duration(sample)/time.Duration(samples)
		for _, agent := range l.agents {
			agent.Restart() // it forgets its last run
		}
		time.Sleep(settling)
		idle += change()
		time.Sleep(settling - wire.DefaultPollInterval)
		again += change()
	}
	return idle / float64(samples), again / float64(samples)
}

func (l *costLab) timeSSH(samples int) (ansible, remoteExec float64) {
	server, w, size := acctest.StartSSHServer(l.t), acctest.NewWorkspace(l.t), len(l.ids)
	w.WriteFile("versions.tf", "")
	for range samples {
		tasks := "- shell: " + l.nextCommand()
		ansible += l.timed(size, func() { server.Playbook(size, tasks) })
		w.Write(fmt.Sprintf(`
resource "terraform_data" "app" {
  count            = %d
  triggers_replace = %q
  provisioner "remote-exec" { inline = [%[2]q] }
  %s
}`, size, l.nextCommand(), server.Connection()))
		remoteExec += l.timed(size, func() { w.Apply() })
	}
	return ansible / float64(samples), remoteExec / float64(samples)
}
