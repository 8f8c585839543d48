//go:build acceptance

package main

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

const (
	bulkFiles = 60
	bulkLines = 1000
)

// bulkDeployment ships files that each repeat their release's number. Its script notes its start on the disk at once,
// so that a second run would show, and leaves its effect to the agent to sync.
func bulkDeployment(release int) string {
	return fmt.Sprintf(`
resource "heat_software_deployment" "bulk" {
  name         = "bulk"
  server_id    = heat_node.web.id
  input_values = { release = %[1]d }
  files        = { for i in range(%[2]d) : "/opt/bulk/${i}" => { content = join("", [for _ in range(%[3]d) : "%[1]d ${i}\n"]) } }
  script       = <<-EOT
    echo "$release" >>/var/lib/bulk-runs
    sync /var/lib/bulk-runs /var/lib
    touch "/run/began-$release"
    sleep 1
    echo "$release" >"/var/lib/bulk-effect-$release"
    touch "/run/ended-$release"
  EOT
}`, release, bulkFiles, bulkLines)
}

// cutMoment is a point in an apply. The power goes at a random time soon after it.
type cutMoment struct {
	name string
	// sign is a shell condition that holds from the moment on. $release is the one that is being applied.
	sign     string
	upgrades bool
}

// cutMoments take turns among an install, a run and an upgrade.
var cutMoments = []cutMoment{
	{name: "files are being renamed", sign: `{ read -r first _ </opt/bulk/0; [ "$first" = "$release" ]; }`},
	{name: "the script has ended", sign: `[ -e "/run/ended-$release" ]`},
	{name: "the agent is being replaced", sign: `[ -e /usr/local/bin/heat-agent.previous ]`, upgrades: true},
	{name: "files are being staged", sign: `[ -e /var/lib/heat-agent/runs/*.running ]`},
	{name: "the script has begun", sign: `[ -e "/run/began-$release" ]`},
	{name: "an agent is being downloaded", sign: `[ -e /usr/local/bin/heat-agent.new ]`, upgrades: true},
}

// cutPowerAtRandom applies a new release for each cut, and checks what each leaves.
func (n *vmNode) cutPowerAtRandom(cuts, seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	n.write(bulkDeployment(0))
	n.Apply()
	for release := 1; release <= cuts; release++ {
		moment := cutMoments[(release+seed-2+len(cutMoments))%len(cutMoments)]
		delay := time.Duration(random.IntN(300)) * time.Millisecond
		if moment.upgrades { // bytes after a program's end change only its digest
			n.offerAgent(fmt.Append(currentAgent(n.t), release))
		}
		n.write(bulkDeployment(release))
		apply := n.Start("apply", "-auto-approve")
		n.await(fmt.Sprintf("release=%d; %s || [ -e /run/ended-$release ]", release, moment.sign))
		time.Sleep(delay)
		n.vm.Cut()
		n.vm.Start()

		printed, code := apply.Wait()
		n.t.Logf("seed %d, cut %d, %s after %s: the apply exited with %d", seed, release, delay, moment.name, code)
		if code == 0 {
			n.expectEffectOf(release)
		} else {
			acctest.Contains(n.t, printed, "stopped during the run")
			n.expectNothingTornOrRepeated()
		}
	}

	n.write(bulkDeployment(cuts + 1))
	n.Apply()
	n.expectEffectOf(cuts + 1)
	n.expect("sha256sum </proc/$(systemctl show -p MainPID --value heat-agent)/exe; ls -d /usr/local/bin/heat-agent*", n.agent+" - /usr/local/bin/heat-agent")
	n.PlanIsEmpty()
}

func (n *vmNode) expectNothingTornOrRepeated() {
	n.t.Helper()
	// Each file is one line over and over, so a file of one release gives one count here.
	n.expect("cat /opt/bulk/* | uniq -c | awk '{ print $1 }' | uniq -c", fmt.Sprint(bulkFiles, bulkLines))
	n.expect("sort /var/lib/bulk-runs | uniq -d; find /opt -name '.heat-agent*'", "")
}

func (n *vmNode) expectEffectOf(release int) {
	n.t.Helper()
	n.expectNothingTornOrRepeated()
	n.expect(fmt.Sprintf("cut -d' ' -f1 /opt/bulk/* | uniq; cat /var/lib/bulk-effect-%d", release), fmt.Sprint(release, release))
}
