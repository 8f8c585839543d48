//go:build acceptance

package provider_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccKilledAtRandom(t *testing.T) {
	t.Parallel()
	for _, seed := range acctest.Seeds(t) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			lab, random := acctest.NewFaultLab(t, ownedNodeNames...), rand.New(rand.NewPCG(seed, 0))
			kills := 0
			// Each step makes about this many writes. The second kill hits the recovery from the first.
			killTwiceThenFinish := func(command string) {
				for _, writes := range []int{32, 16} {
					if lab.Kill(command, acctest.NthWrite(1+random.IntN(writes)), random.IntN(2) == 0, random.IntN(2) == 0) {
						kills++
					}
				}
				lab.Proxy.Inject(nil)
				acctest.Lacks(t, lab.MustFinish(command), "taken over", "left in place")
			}
			for version := 1; version <= 2; version++ {
				lab.Write(lab.Proxy.Provider(acctest.OwnerArgument), ownedTypes(lab, version))
				killTwiceThenFinish("apply")
				expectOwnedTypes(lab, version)
				got := lab.Holdings() // what a kill leaves of configs is checked after the destroy
				lab.ExpectHoldings(acctest.Holdings{Configs: got.Configs, Derived: got.Derived, Deployments: ownedDeployments, Containers: ownedNodes, Names: ownedNodes, Stacks: 1})
			}
			lab.PlanIsEmpty()
			killTwiceThenFinish("destroy")
			lab.ExpectRuns(ownedRuns(3)...)
			// A config has no unique name to be found by, so each kill can leave the one that was not yet in state.
			lab.ExpectHoldings(acctest.Holdings{Configs: min(lab.Holdings().Configs, kills)})
			if kills == 0 {
				t.Fatal("nothing was killed")
			}
		})
	}
}

// These are the points after which a refresh sees nothing left to do, although something is.
func TestAccKilledBetweenTwoWrites(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web")
	write := func(node string) {
		lab.Write(lab.Proxy.Provider(acctest.OwnerArgument), node, lab.NoteConfig(1), acctest.NoteDeployment("site", 1))
	}
	write(acctest.WebNodeBlock)
	lab.MustFinish("apply")

	write(strings.Replace(acctest.WebNodeBlock, "1s", "2s", 1))
	lab.MustKill("apply", http.MethodPut, "/node$", true)
	lab.Apply()
	expectPollInterval(lab, 2)

	lab.MustKill("destroy", http.MethodDelete, "/software_deployments/", true)
	lab.MustKill("destroy", http.MethodDelete, "/node$", true)
	lab.Destroy()
	lab.ExpectHoldings(acctest.Holdings{})
}

func TestAccKilledWithoutAnOwner(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web")
	configuration := lab.Proxy.Provider() + acctest.WebNodeBlock + lab.NoteConfig(1)
	lab.Write(configuration)
	lab.Apply("-target=heat_software_config.note")
	lab.MustKill("apply", http.MethodPut, "/node$", true)
	lab.PasteImport("node", "web")
	lab.MustFinish("apply")
	expectPollInterval(lab, 1)

	lab.Write(configuration, acctest.NoteDeployment("site", 1))
	lab.MustKill("apply", http.MethodPost, "/software_deployments$", true)
	lab.PasteImport("deployment", "site")
	lab.MustFinish("apply")
	lab.Expect("heat_software_deployment.site", "outputs.seen", "1")
	lab.ExpectRuns("site CREATE 1")
	lab.Destroy()
	lab.ExpectHoldings(acctest.Holdings{})
}

func TestAccClaimsProtectWhatWasTakenOver(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, ownedNodeNames...)
	lab.Write(lab.Proxy.Provider(acctest.OwnerArgument), ownedTypes(lab, 1))
	lab.MustFinish("apply")
	first, userData := lab.Workspace, lab.Attr("heat_node.web", "user_data")

	lab.Workspace = acctest.NewWorkspace(t)
	lab.Write(lab.Proxy.Provider(`owner = "someone else"`), acctest.WebNodeBlock)
	lab.ApplyFails(`a node named "web" already exists`, `with owner "prod/web"`)

	// A take-over that fails must not leave a tainted node, which the next apply would destroy under its machine.
	lab.Write(lab.Proxy.Provider(acctest.OwnerArgument, "max_retries = 0"), acctest.WebNodeBlock)
	lab.Proxy.Inject(firstTries(acctest.ServerError, func(call acctest.Call) bool { return call.IsWrite() && strings.Contains(call.Path, "/document") }))
	lab.ApplyFails("Cannot create the node")
	lab.Proxy.Inject(nil)

	lab.Write(lab.Proxy.Provider(acctest.OwnerArgument), ownedTypes(lab, 1))
	lab.Apply()
	lab.Expect("heat_node.web", "user_data", userData)
	acctest.Contains(t, first.Destroy(), "The node was left in place", "The deployment was left in place")
	expectOwnedTypes(lab, 1)
	lab.ExpectHoldings(acctest.Holdings{Configs: 1, Derived: ownedDeployments, Deployments: ownedDeployments, Containers: ownedNodes, Names: ownedNodes, Stacks: 1})
	lab.Destroy()
	lab.ExpectHoldings(acctest.Holdings{})
}

func TestAccClaimsRefuseOneNameTwiceInAnApply(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t)
	lab.Write(lab.Proxy.Provider(acctest.OwnerArgument), acctest.WebNodeBlock, lab.NoteConfig(1), acctest.NoteDeployment("site", 1, "count = 2", "wait = false"), `
resource "heat_node" "twin" {
  count = 2
  name  = "twin"
}
resource "heat_stack" "twin" {
  count    = 2
  name     = "twin"
  template = "heat_template_version: 2018-08-31"
  preview  = false
}`)
	lab.ApplyFails(`a node named "twin" already exists`, `a deployment named "site" already exists`, `a stack named "twin" already exists`)
	lab.ExpectHoldings(acctest.Holdings{Configs: 1, Derived: 1, Deployments: 1, Containers: 2, Names: 2, Stacks: 1})
}

func TestAccTwoStatesShareANode(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t)
	other := acctest.NewWorkspace(t)
	lab.Write(lab.Proxy.Provider(acctest.OwnerArgument), acctest.WebNodeBlock)
	lab.Apply()
	container, ctx := lab.Attr("heat_node.web", "container"), context.Background()
	document := func() []byte {
		object, err := lab.Project.Objects.Get(ctx, container, "document", wire.MaxDocumentBytes)
		acctest.Must(t, err)
		return object.Body
	}
	empty := document()

	var want []string
	deployments := func(state string) (blocks string) {
		for i := range 3 {
			name := fmt.Sprint(state, i)
			blocks, want = blocks+acctest.NoteDeployment(name, i), append(want, fmt.Sprint(name, " CREATE ", i))
		}
		return lab.NoteConfig(1) + blocks
	}
	lab.Write(lab.Proxy.Provider(acctest.OwnerArgument), acctest.WebNodeBlock, deployments("ours"))
	other.Write(lab.Proxy.Provider(`owner = "prod/monitoring"`), `data "heat_node" "web" { name = "web" }`,
		strings.ReplaceAll(deployments("theirs"), "heat_node.web", "data.heat_node.web"))
	applies := []*acctest.Process{lab.Start("apply", "-auto-approve"), other.Start("apply", "-auto-approve")}
	acctest.Eventually(t, "the document lists the runs of both states", func() bool {
		var listed wire.Document
		acctest.Must(t, json.Unmarshal(document(), &listed))
		return len(listed.Deployments) == len(want) || applies[0].Exited() || applies[1].Exited()
	})

	// The worst that a slow writer can do: its old document lands last. Only then does the machine come up.
	err := lab.Project.Objects.Put(ctx, container, "document", empty)
	acctest.Must(t, err)
	lab.Unbooted = []string{"web"}
	for _, apply := range applies {
		if printed, code := lab.Finish(apply); code != 0 {
			t.Fatal(printed)
		}
	}
	other.Destroy()
	lab.PlanIsEmpty()
	lab.ExpectRuns(want...)
	lab.ExpectHoldings(acctest.Holdings{Configs: 1, Derived: 3, Deployments: 3, Containers: 1, Names: 1})
}
