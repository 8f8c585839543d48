//go:build acceptance

package deployment_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// BenchmarkFleet rolls one script out to real agents at the default pace. The small fleet is the large one's
// baseline: a "growth" of 1 is linear in the number of servers, and less is better.
func BenchmarkFleet(b *testing.B) {
	const small = 20
	var baseline map[string]float64
	for _, size := range []int{small, 200} {
		b.Run(fmt.Sprint(size, "-agents"), func(b *testing.B) {
			figures := measureFleet(b, size)
			b.ReportMetric(0, "ns/op")
			for unit, figure := range figures {
				b.ReportMetric(figure, unit)
				if baseline != nil && strings.HasPrefix(unit, "rollout") {
					b.ReportMetric(figure/float64(size)/(baseline[unit]/small), unit+"-growth")
				}
			}
			baseline = figures
		})
	}
}

func measureFleet(b *testing.B, size int) map[string]float64 {
	w := acctest.NewProject(b).Workspace()
	w.Write(fmt.Sprintf("resource \"heat_node\" \"n\" {\ncount = %d\nname = \"n${count.index}\"\n}", size), `
resource "heat_software_config" "app" {
  name    = "app"
  config  = "#!/bin/sh\nprintf %s $deploy_server_id >$heat_outputs_path.server"
  inputs  = { release = {}, disk = {} }
  outputs = { server = {} }
}`)
	measureCommand(b, w, "apply", "-auto-approve")
	servers := "servers = {\n"
	var ids []string
	for address, instance := range w.State() {
		var made struct {
			ID          string
			AgentConfig string `json:"agent_config"`
		}
		if acctest.Must(b, json.Unmarshal(instance.Attributes, &made)); strings.HasPrefix(address, "heat_node.") {
			acctest.StartAgent(b, made.AgentConfig, "")
			servers, ids = servers+fmt.Sprintf("%q = %[1]q\n", made.ID), append(ids, made.ID)
		}
	}
	time.Sleep(agentSettling)

	nodesOnly := measureCommand(b, w, "plan", "-detailed-exitcode", "-target", "heat_node.n")

	// Without a refresh, the nodes add no request to the rollout's.
	w.WriteFile("group.tf", groupBlock(1, servers+"}"))
	rollout := measureCommand(b, w, "apply", "-auto-approve", "-refresh=false")
	results := w.Attr(groupAddress, "results")
	for _, id := range ids {
		acctest.Contains(b, results, fmt.Sprintf(`{"server":%q}`, id))
	}
	groupOnly := measureCommand(b, w, "plan", "-detailed-exitcode", "-target", groupAddress)
	w.WriteFile("provider.tf", `provider "heat" { detect_rebuilds = false }`)
	withoutRebuilds := measureCommand(b, w, "plan", "-detailed-exitcode", "-target", groupAddress)

	// As in a configuration that has both, the group now follows its nodes.
	w.WriteFile("provider.tf", "")
	w.WriteFile("group.tf", groupBlock(1, "servers = { for node in heat_node.n : node.id => node.id }"))
	withNodes := measureCommand(b, w, "plan", "-detailed-exitcode")
	return map[string]float64{
		"rollout-s": rollout.seconds, "rollout-requests": rollout.requests, "rollout-provider-MiB": rollout.providerMiB,
		"refresh-nodes-requests": nodesOnly.requests, "refresh-added-by-group-requests": withNodes.requests - nodesOnly.requests,
		"refresh-group-only-requests": groupOnly.requests, "refresh-without-rebuilds-requests": withoutRebuilds.requests,
		"refresh-with-nodes-s": withNodes.seconds, "refresh-group-only-s": groupOnly.seconds, "refresh-without-rebuilds-s": withoutRebuilds.seconds,
	}
}

type commandCost struct{ seconds, requests, providerMiB, providerCPU, terraformCPU float64 }

// measureCommand runs a command that must succeed. It counts the provider's requests in its log, and so not the agents'.
func measureCommand(b *testing.B, w *acctest.Workspace, args ...string) (cost commandCost) {
	logged, logPath := *w, filepath.Join(b.TempDir(), "log")
	logged.Env = append([]string{"TF_LOG_PROVIDER=DEBUG", "TF_LOG_SDK=OFF", "TF_LOG_PATH=" + logPath}, w.Env...)
	start := time.Now()
	process := logged.Start(args...)
	for ; !process.Exited(); time.Sleep(50 * time.Millisecond) {
		peak, cpu := useOfProviders(process.PID())
		cost.providerMiB, cost.providerCPU = max(cost.providerMiB, peak), max(cost.providerCPU, cpu)
		cost.terraformCPU = max(cost.terraformCPU, processorSeconds(process.PID()))
	}
	cost.seconds = time.Since(start).Seconds()
	if printed, code := process.Wait(); code != 0 {
		b.Fatalf("terraform %s exited with %d:\n%s", args[0], code, printed)
	}
	log, err := os.ReadFile(logPath)
	acctest.Must(b, err)
	cost.requests = float64(bytes.Count(log, []byte("OpenStack request")))
	if cost.requests == 0 || cost.providerMiB == 0 {
		b.Fatalf("the provider was not measured: %+v", cost)
	}
	return cost
}

// useOfProviders returns the highest peak of resident memory among a process's providers, and the most processor time.
func useOfProviders(pid int) (peak, cpuSeconds float64) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			// Between fork and exec, a child still has the CLI's memory.
			if program, _ := os.Readlink("/proc/" + field + "/exe"); filepath.Base(program) == "terraform-provider-heat" {
				child, _ := strconv.Atoi(field)
				peak, cpuSeconds = max(peak, peakMiB(child)), max(cpuSeconds, processorSeconds(child))
			}
		}
	}
	return peak, cpuSeconds
}

// processorSeconds returns a process's own processor time, or 0 if it has ended.
func processorSeconds(pid int) float64 {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	var user, system float64
	if fields := strings.Fields(string(stat)); len(fields) > 14 {
		_, _ = fmt.Sscan(fields[13]+" "+fields[14], &user, &system) // in hundredths of a second
	}
	return (user + system) / 100
}

func peakOfChildrenMiB(pid int) float64 {
	peak, _ := useOfProviders(pid)
	return peak
}
