//go:build acceptance

package provider_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// everyType has a resource of each type. All that can change does so with the version.
func everyType(l *acctest.FaultLab, version int) string {
	return ownedTypes(l, version) + growPolicy(version) + fmt.Sprintf(`
resource "heat_cloud_config" "base" {
  cloud_config = { hostname = "v%[1]d" }
}
resource "heat_multipart_mime" "boot" {
  parts = [{ config_id = heat_cloud_config.base.id }, "#!/bin/sh\ntrue\n"]
}
resource "heat_stack" "server" {
  name     = "server"
  template = jsonencode({
    heat_template_version = "2018-08-31"
    resources = { server = { type = "OS::Heat::DeployedServer", properties = { software_config_transport = "POLL_SERVER_HEAT" } } }
    outputs   = { id = { value = { get_resource = "server" } } }
  })
}
resource "heat_software_deployment" "in_stack" {
  name        = "in-stack"
  server_id   = heat_stack.server.outputs.id
  instance_id = "v%[1]d" # no agent answers, so an update in place would wait for the first run
  config_id   = heat_software_config.note.id
  wait        = false
}
`, version)
}

// growPolicy is left out on a cloud that has no Senlin.
func growPolicy(version int) string {
	if !acctest.Has(acctest.Senlin) {
		return ""
	}
	return fmt.Sprintf(`
resource "heat_cluster_policy" "grow" {
  name       = "grow-v%[1]d"
  type       = "senlin.policy.scaling-1.0"
  properties = { event = "CLUSTER_SCALE_OUT", adjustment = { number = 2 } }
  binding {
    cluster = "workers"
    enabled = %[1]d == 1
  }
}
`, version)
}

// survive creates, updates and destroys every type, and runs Terraform again whenever it fails.
func survive(l *acctest.FaultLab, rule acctest.Rule) {
	l.T.Helper()
	var clusters []*acctest.Cluster
	if acctest.Has(acctest.Senlin) {
		clusters = l.Project.NewClusters("workers")
	}
	converge := func(command string) {
		l.T.Helper()
		l.Proxy.Inject(rule)
		defer l.Proxy.Inject(nil)
		for try := 1; ; try++ {
			printed, code := l.Finish(l.Start(command, "-auto-approve"))
			if code == 0 {
				return
			}
			if l.T.Logf("%s, try %d:\n%s", command, try, printed[max(0, strings.Index(printed, "Error:")):]); try == 12 {
				l.T.FailNow()
			}
		}
	}
	for version := 1; version <= 2; version++ {
		l.Write(l.Proxy.Provider(), everyType(l, version))
		converge("apply")
		expectOwnedTypes(l, version)
		l.ExpectHoldings(acctest.Holdings{Configs: 3, Derived: ownedDeployments + 1, Deployments: ownedDeployments + 1, Containers: ownedNodes + 1, Names: ownedNodes, Stacks: 2, Policies: len(clusters)})
		for _, cluster := range clusters {
			if got, want := cluster.Bindings(), map[string]bool{fmt.Sprint("grow-v", version): version == 1}; !maps.Equal(got, want) {
				l.T.Fatalf("the cluster has the policies %v, want %v", got, want)
			}
		}
	}
	l.PlanIsEmpty()
	converge("destroy")
	l.ExpectRuns(ownedRuns(3)...)
	l.ExpectHoldings(acctest.Holdings{})
}

func TestAccFaultsAtRandom(t *testing.T) {
	t.Parallel()
	for _, seed := range acctest.Seeds(t) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			lab := acctest.NewFaultLab(t, ownedNodeNames...)
			survive(lab, acctest.RandomFaults(seed, 0.1))
			calls, faults := lab.Proxy.Injected()
			if t.Logf("%d requests, with the faults %v", calls, faults); len(faults) < 6 {
				t.Fatal("too few kinds of fault were injected")
			}
		})
	}
}

// firstTries gives a fault to the first try of each matching request.
func firstTries(fault acctest.Fault, matches func(acctest.Call) bool) acctest.Rule {
	tried := map[string]bool{}
	return func(call acctest.Call) acctest.Fault {
		key := call.Method + call.Path + string(call.Body)
		if tried[key] || !matches(call) {
			return acctest.NoFault
		}
		tried[key] = true
		return fault
	}
}

func TestAccFaultsLoseTheReplyToEveryWrite(t *testing.T) {
	t.Parallel()
	survive(acctest.NewFaultLab(t, ownedNodeNames...), firstTries(acctest.ReplyReset, func(call acctest.Call) bool { return call.IsWrite() }))
}

// The provider looks, finds nothing and sends the create again. Only then does Heat act on the first.
func TestAccFaultsCreateLandsAfterItsRepeat(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web")
	lab.Write(lab.Proxy.Provider(), acctest.WebNodeBlock, lab.NoteConfig(1), acctest.NoteDeployment("site", 1))
	lab.Proxy.Inject(firstTries(acctest.Late, func(call acctest.Call) bool { return call.Route == acctest.ToHeat && call.Method == http.MethodPost }))
	lab.MustFinish("apply")
	lab.ExpectRuns("site CREATE 1")
	lab.ExpectHoldings(acctest.Holdings{Configs: 1, Derived: 1, Deployments: 1, Containers: 1, Names: 1})
}

func TestAccFaultsOneAfterAnother(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t)
	lab.Proxy.LongestStall = time.Hour
	lab.Write(lab.Proxy.Provider(`request_timeout = "10s"`), lab.NoteConfig(1))
	// Swift answers 401 to a good token while it cannot reach Keystone, so a refusal can come twice in a row.
	script := map[string][]acctest.Fault{
		acctest.ToKeystone: {acctest.ReplyCut, acctest.Reset, acctest.RateLimited},
		acctest.ToHeat:     {acctest.Expired, acctest.Expired, acctest.ReplyStalled},
	}
	lab.Proxy.Inject(func(call acctest.Call) (fault acctest.Fault) {
		if left := script[call.Route]; len(left) > 0 {
			fault, script[call.Route] = left[0], left[1:]
		}
		return fault
	})
	lab.Apply()
	lab.ExpectHoldings(acctest.Holdings{Configs: 1})
}

func TestAccFaultsNeverCountAsVanished(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, ownedNodeNames...)
	kinds := []string{"node", "software config", "cloud-config", "stack"}
	if acctest.Has(acctest.Senlin) {
		lab.Project.NewClusters("workers")
		kinds = append(kinds, "cluster policy")
	}
	lab.Write(lab.Proxy.Provider("max_retries = 0"), everyType(lab, 1))
	lab.MustFinish("apply")
	addresses := slices.Sorted(maps.Keys(lab.State()))

	// A resource is not refreshed after one that it depends on has failed, so each gets a turn as the first to fail.
	failFrom := func(route string, parts ...string) {
		t.Helper()
		lab.Proxy.Inject(func(call acctest.Call) acctest.Fault {
			if call.Route == route && slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(call.Path, part) }) {
				return acctest.ServerError
			}
			return acctest.NoFault
		})
	}
	refreshFails := func(kinds ...string) {
		t.Helper()
		printed := lab.Run(1, "apply", "-auto-approve")
		for _, kind := range kinds {
			acctest.Contains(t, printed, "Error: Cannot read the "+kind)
		}
		acctest.Lacks(t, printed, "will be created", "has been deleted")
		if left := slices.Sorted(maps.Keys(lab.State())); !slices.Equal(left, addresses) {
			t.Fatalf("state has %v, want %v", left, addresses)
		}
	}
	failFrom(acctest.ToHeat, "/software_deployments", lab.Attr("heat_multipart_mime.boot", "id"))
	refreshFails("deployment", "deployment group", "bundle")
	lab.Proxy.Inject(func(call acctest.Call) acctest.Fault {
		if call.Route == acctest.ToKeystone {
			return acctest.NoFault
		}
		return acctest.ServerError
	})
	refreshFails(kinds...)
	lab.Proxy.Inject(nil)
	lab.PlanIsEmpty()
}
