//go:build acceptance

package main

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// vmNode is a node on a virtual machine, with a mirror from which it can get any agent.
type vmNode struct {
	*acctest.Workspace
	t      *testing.T
	vm     *acctest.VM
	mirror *httptest.Server
	// agentsDir is what the mirror serves, and agent is the digest of the one that the node is told to run.
	agentsDir, agent string
}

// bootVMNode boots a machine whose user data installs the given agent.
func bootVMNode(t *testing.T, boot func(testing.TB, []byte, ...int) *acctest.VM, agent []byte) *vmNode {
	n := &vmNode{Workspace: acctest.NewProject(t).Workspace(), t: t, agentsDir: t.TempDir()}
	n.mirror = httptest.NewServer(http.FileServer(http.Dir(n.agentsDir)))
	t.Cleanup(n.mirror.Close)
	n.offerAgent(agent)
	n.write()
	n.Apply()
	n.vm = boot(t, []byte(n.Attr(acctest.WebNode, "user_data")), n.mirror.Listener.Addr().(*net.TCPAddr).Port)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(n.vm.Shell("journalctl --no-pager -n 60 -u heat-agent; heat-agent status || true"))
		}
	})
	return n
}

func (n *vmNode) offerAgent(binary []byte) {
	n.agent = fmt.Sprintf("%x", sha256.Sum256(binary))
	acctest.Must(n.t, os.WriteFile(filepath.Join(n.agentsDir, n.agent), binary, 0o600))
}

func (n *vmNode) write(blocks ...string) {
	node := fmt.Sprintf(`
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "2s"
  agent         = "heat-agent/linux-amd64@sha256:%[1]s"
  agent_url     = "%[2]s/%[1]s"
  upgrade_agent = true
}`, n.agent, n.mirror.URL)
	n.Write(append(blocks, node)...)
}

func (n *vmNode) expect(script, want string) {
	n.t.Helper()
	got := strings.Join(strings.Fields(n.vm.Shell(script)), " ")
	if got != want {
		n.t.Fatalf("%s\nprints %q, want %q", script, got, want)
	}
}

// await waits, on the machine, until a shell condition holds.
func (n *vmNode) await(condition string) {
	n.t.Helper()
	n.vm.WriteFile("/run/await", []byte("until "+condition+"; do sleep 0.02; done"))
	n.vm.Shell("timeout 170 sh /run/await")
}

// agentBuiltIn returns the agent that `make build` wrote in a checkout.
func agentBuiltIn(t *testing.T, checkout string) []byte {
	return releasetest.Read(t, filepath.Join(checkout, "internal/artifact/agents/heat-agent-linux-amd64"))
}

func currentAgent(t *testing.T) []byte { return agentBuiltIn(t, releasetest.Root(t)) }

// earlierAgent stays in the SELinux domain that systemd gives a shell.
func earlierAgent(t *testing.T) []byte {
	return agentBuiltIn(t, acctest.EarlierRelease(t, releasetest.Release030))
}

const vmShopAddress = "heat_software_deployment.shop"

// vmShop runs programs that SELinux confines when an init script starts them, and ships files whose labels depend on their paths.
func vmShop(release int, lastLines string) string {
	return fmt.Sprintf(`
resource "heat_software_deployment" "shop" {
  name         = "shop"
  server_id    = heat_node.web.id
  input_values = { release = %d }
  files = {
    "/var/www/html/index.html" = { content = "shop" }
    "/etc/shop.conf"           = { content = "workers = 4" }
    "/etc/motd"                = { content = "welcome" }
    "/usr/local/bin/tools"     = { source = "tools" }
  }
  script = <<-EOT
    hostname >"$heat_outputs_path.name"
    ip -o link show lo >"$heat_outputs_path.link"
    getenforce >"$heat_outputs_path.mode"
    matchpathcon -V /var/www /var/www/html /var/www/html/index.html /etc/shop.conf /etc/motd /usr/local/bin/tools /usr/local/bin/tools/* >&2
    echo "$release" >>/var/lib/shop-runs
    %s
  EOT
  check          = "hostname >/var/lib/shop-check"
  check_interval = "20s"
}`, release, lastLines)
}

func (n *vmNode) expectUnconfinedRun() {
	n.t.Helper()
	n.Expect(vmShopAddress, "outputs.mode", "Enforcing\n")
	n.Expect(vmShopAddress, "outputs.name", n.vm.Name+"\n")
	acctest.Contains(n.t, n.Attr(vmShopAddress, "outputs", "link"), "LOOPBACK")
	stderr := n.Attr(vmShopAddress, "stderr")
	if strings.Count(stderr, " verified.") != 8 || strings.Contains(stderr, "heat-agent:") {
		n.t.Fatalf("not every label is the policy's:\n%s", stderr)
	}
}

// hungMount is a FUSE file system whose program never answers.
const hungMount = `modprobe fuse; [ -e /dev/fuse ] || mknod /dev/fuse c 10 229; mkdir /mnt/hung; exec 3<>/dev/fuse
mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 hung /mnt/hung; setsid sleep 3600 </dev/null >/dev/null 2>&1 &`

// A boot is slow, so one machine shows everything. HEAT_TEST_POWER_CUTS and HEAT_TEST_POWER_SEED choose the cuts at its end.
func TestAccVirtualMachine(t *testing.T) {
	n := bootVMNode(t, acctest.BootVM, earlierAgent(t))
	userData := n.Attr(acctest.WebNode, "user_data")
	n.WriteFile("tools/shop", "#!/bin/sh\n")
	acctest.Must(t, os.Symlink("shop", filepath.Join(n.Dir, "tools/link")))

	t.Log("a node of an earlier release leaves the confined domain with the agent's upgrade alone")
	n.await("heat-agent status 2>&1 | grep -q 'Polling: *works'")
	n.expect("cut -d: -f3 /proc/$(systemctl show -p MainPID --value heat-agent)/attr/current", "initrc_t")
	n.offerAgent(currentAgent(t))
	n.write(vmShop(1, ""))
	n.Apply()
	n.expectUnconfinedRun()
	n.Expect(acctest.WebNode, "user_data", userData)
	n.await("[ -s /var/lib/shop-check ]")

	t.Log("a run beside a hung mount ends, and what it wrote outlives a cut")
	n.vm.Shell("chcon -t var_t /var/www/html/index.html\n" + hungMount)
	n.write(vmShop(2, "echo kept >/var/lib/shop-data"))
	printed := n.Apply()
	n.vm.Shell("echo lost >/var/lib/not-synced") // shows that the cut is a real one
	n.vm.Cut()
	n.vm.Start()
	acctest.Contains(t, printed, "under /mnt/hung")
	n.expectUnconfinedRun()
	n.expect("cat /var/lib/shop-data /var/lib/shop-runs; cat /var/lib/not-synced 2>/dev/null || true", "kept 1 2")
	n.PlanIsEmpty()

	t.Log("the next boot is unconfined too")
	n.write(vmShop(3, ""))
	n.Apply()
	n.expectUnconfinedRun()

	n.cutPowerAtRandom(numberFrom(t, "HEAT_TEST_POWER_CUTS", 1), numberFrom(t, "HEAT_TEST_POWER_SEED", 1))
}

func numberFrom(t *testing.T, variable string, usual int) int {
	text, given := os.LookupEnv(variable)
	if !given {
		return usual
	}
	number, err := strconv.Atoi(text)
	acctest.Must(t, err)
	return number
}
