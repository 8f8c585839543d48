//go:build linux && acceptance

package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// BenchmarkInstalledSize asks apt what os-collect-config would add to the lab's image, which has cloud-init and so Python.
func BenchmarkInstalledSize(b *testing.B) {
	cache, err := os.UserCacheDir()
	must(b, err)
	image := cmp.Or(os.Getenv("LAB_NODE_ROOT"), filepath.Join(cache, "openstack-lab", "node-root"))
	printed, err := exec.Command("bash", "-euo", "pipefail", "-c", `
		apt-get --simulate -o Dir::State::status="$1/var/lib/dpkg/status" install --no-install-recommends python3-os-collect-config |
		  awk '$1 == "Inst" && $3 !~ /^\[/ {print $2}' | xargs apt-cache --no-all-versions show | awk '$1 == "Installed-Size:" {print $2}'`,
		"-", image).Output()
	must(b, err)
	var stock float64
	for line := range strings.Lines(string(printed)) {
		var kibibytes float64
		_, err := fmt.Sscan(line, &kibibytes)
		must(b, err)
		stock += kibibytes * 1024 / megabyte
	}
	agent, err := os.Stat(acctest.Binary(b, "heat-agent"))
	must(b, err)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(agent.Size())/megabyte, "MB")
	b.ReportMetric(stock, "stock-MB")
	b.ReportMetric(float64(strings.Count(string(printed), "\n")), "stock-packages")
}
