//go:build acceptance

package provider_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const pipelineOwner = `owner = "prod/web"`

// kill runs Terraform until a matching request, and reports whether one came. With forget, state goes back to what
// it was before, as with a remote backend, to which Terraform writes only now and then.
func (l *faultLab) kill(command string, at func(acctest.Call) bool, lands, forget bool) bool {
	l.t.Helper()
	path := filepath.Join(l.Dir, "terraform.tfstate")
	before, _ := os.ReadFile(path) // missing before the first apply
	printed, code := l.finish(l.proxy.KillAt(at, lands, func() *acctest.Process { return l.Start(command, "-auto-approve") }))
	if code > 0 {
		l.t.Fatal(printed)
	}
	if after, _ := os.ReadFile(path); code < 0 && (forget || !json.Valid(after)) {
		acctest.Must(l.t, os.WriteFile(path, before, 0o600))
	}
	return code < 0
}

func (l *faultLab) mustKill(command, method, pathPattern string, lands bool) {
	l.t.Helper()
	path := regexp.MustCompile(pathPattern)
	if !l.kill(command, func(c acctest.Call) bool { return c.IsWrite() && c.Method == method && path.MatchString(c.Path) }, lands, false) {
		l.t.Fatalf("%s made no request %s %s", command, method, pathPattern)
	}
}

// mustKillInAction kills just as Senlin queues an action such as policy_attach, and forgets what that run saved.
func (l *faultLab) mustKillInAction(command, action string) {
	l.t.Helper()
	if !l.kill(command, func(c acctest.Call) bool { return strings.Contains(string(c.Body), action) }, true, true) {
		l.t.Fatalf("%s asked for no %s", command, action)
	}
}

var printedImportBlock = regexp.MustCompile(`(?s)import \{.*?\}`)

// pasteImport applies, and pastes the block that the refusal prints over the last one. The object's name is its label.
func (l *faultLab) pasteImport(kind, name string) {
	l.t.Helper()
	printed := l.ApplyFails(fmt.Sprintf("a %s named %q already exists", kind, name))
	l.WriteFile("import.tf", strings.Replace(printedImportBlock.FindString(printed), "NAME", name, 1))
}

func TestAccKilledAtRandom(t *testing.T) {
	t.Parallel()
	for _, seed := range acctest.Seeds(t) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			lab, random := newFaultLab(t, ownedNodeNames...), rand.New(rand.NewPCG(seed, 0))
			kills := 0
			// Each step makes about this many writes. The second kill hits the recovery from the first.
			killTwiceThenFinish := func(command string) {
				for _, writes := range []int{32, 16} {
					if lab.kill(command, acctest.NthWrite(1+random.IntN(writes)), random.IntN(2) == 0, random.IntN(2) == 0) {
						kills++
					}
				}
				lab.proxy.Inject(nil)
				acctest.Lacks(t, lab.mustFinish(command), "taken over", "left in place")
			}
			for version := 1; version <= 2; version++ {
				lab.Write(lab.proxy.Provider(pipelineOwner), lab.ownedTypes(version))
				killTwiceThenFinish("apply")
				lab.expectOwnedTypes(version)
				got := lab.holdings() // what a kill leaves of configs is checked after the destroy
				lab.expectHoldings(holdings{configs: got.configs, derived: got.derived, deployments: ownedDeployments, containers: ownedNodes, names: ownedNodes, stacks: 1})
			}
			lab.PlanIsEmpty()
			killTwiceThenFinish("destroy")
			lab.expectRuns(ownedRuns(3)...)
			// A config has no unique name to be found by, so each kill can leave the one that was not yet in state.
			lab.expectHoldings(holdings{configs: min(lab.holdings().configs, kills)})
			if kills == 0 {
				t.Fatal("nothing was killed")
			}
		})
	}
}

// These are the points after which a refresh sees nothing left to do, although something is.
func TestAccKilledBetweenTwoWrites(t *testing.T) {
	t.Parallel()
	lab := newFaultLab(t, "web")
	write := func(node string) {
		lab.Write(lab.proxy.Provider(pipelineOwner), node, lab.noteConfig(1), noteDeployment("site", 1))
	}
	write(pipelineNode)
	lab.mustFinish("apply")

	write(strings.Replace(pipelineNode, "1s", "2s", 1))
	lab.mustKill("apply", http.MethodPut, "/node$", true)
	lab.Apply()
	lab.expectPollInterval(2)

	lab.mustKill("destroy", http.MethodDelete, "/software_deployments/", true)
	lab.mustKill("destroy", http.MethodDelete, "/node$", true)
	lab.Destroy()
	lab.expectHoldings(holdings{})
}

func TestAccKilledWithoutAnOwner(t *testing.T) {
	t.Parallel()
	lab := newFaultLab(t, "web")
	configuration := lab.proxy.Provider() + pipelineNode + lab.noteConfig(1)
	lab.Write(configuration)
	lab.Apply("-target=heat_software_config.note")
	lab.mustKill("apply", http.MethodPut, "/node$", true)
	lab.pasteImport("node", "web")
	lab.mustFinish("apply")
	lab.expectPollInterval(1)

	lab.Write(configuration, noteDeployment("site", 1))
	lab.mustKill("apply", http.MethodPost, "/software_deployments$", true)
	lab.pasteImport("deployment", "site")
	lab.mustFinish("apply")
	lab.Expect("heat_software_deployment.site", "outputs.seen", "1")
	lab.expectRuns("site CREATE 1")
	lab.Destroy()
	lab.expectHoldings(holdings{})
}

func TestAccKilledStackIsImported(t *testing.T) {
	t.Parallel()
	lab := newFaultLab(t)
	app := stackLab{lab.Workspace, t, lab.project}
	lab.WriteFile("main.yaml", heldStackTemplate)
	lab.Write(lab.proxy.Provider(), heldStackBlock("pre-create", `tags = ["prod"]
parameters_wo = { value = "first" }
parameters_wo_version = 1`))
	lab.mustKill("apply", http.MethodPost, "/stacks$", true)
	lab.pasteImport("stack", "app")

	t.Log("the import waits for the create that is still running, and sends nothing")
	apply := app.startLogged()
	awaitStackLog(t, apply, stackIsWaiting)
	app.release("pre-create")
	expectStackCommandSucceeds(t, apply)
	lab.Expect(stackAddress, "outputs.value.value", "first")
	lab.PlanIsEmpty()
	app.expectUpdates(0)
	lab.expectHoldings(holdings{stacks: 1})

	lab.mustKill("destroy", http.MethodDelete, "/stacks/", true)
	acctest.Lacks(t, lab.Destroy(), "taken over")
	lab.expectHoldings(holdings{})
}

// A policy has no place for an owner, so every kill before its first save ends in an import.
func TestAccKilledPolicy(t *testing.T) {
	t.Parallel()
	lab := newFaultLab(t)
	clusters := lab.project.NewClusters("web", "api")
	web, api := clusters[0], clusters[1]
	write := func(name, criteria, binding string) {
		lab.WriteFile("import.tf", "")
		lab.Write(lab.proxy.Provider(pipelineOwner), clusterPolicyHCL("trim", name, deletionPolicyType, fmt.Sprintf("properties = { criteria = %q }", criteria), binding))
	}
	finish := func(onWeb, onAPI attached) {
		t.Helper()
		acctest.Contains(t, lab.Apply(), " 0 added", " 0 destroyed")
		lab.expectHoldings(holdings{policies: 1})
		expectOnCluster(t, web, onWeb)
		expectOnCluster(t, api, onAPI)
		lab.PlanIsEmpty()
	}

	t.Log("in the create, before any binding")
	write("trim", "OLDEST_FIRST", bindingHCL("web"))
	lab.mustKill("apply", http.MethodPost, "/policies$", true)
	lab.pasteImport("policy", "trim")
	finish(attached{"trim": true}, attached{})

	t.Log("in the binding of a replacement, while state still holds the old policy")
	write("trim", "YOUNGEST_FIRST", bindingHCL("web", "enabled = false"))
	lab.mustKillInAction("apply", "policy_attach")
	lab.pasteImport("policy", "trim")
	finish(attached{"trim": false}, attached{})

	t.Log("at each write of an update")
	write("renamed", "YOUNGEST_FIRST", bindingHCL("api"))
	lab.mustKill("apply", http.MethodPatch, "/policies/", true)
	lab.mustKillInAction("apply", "policy_detach")
	lab.mustKillInAction("apply", "policy_attach")
	finish(attached{}, attached{"renamed": true})

	t.Log("at each write of a destroy")
	lab.mustKillInAction("destroy", "policy_detach")
	lab.mustKill("destroy", http.MethodDelete, "/policies/", true)
	lab.Destroy()
	lab.expectHoldings(holdings{})
	expectOnCluster(t, api, attached{})
}

func TestAccClaimsProtectWhatWasTakenOver(t *testing.T) {
	t.Parallel()
	lab := newFaultLab(t, ownedNodeNames...)
	lab.Write(lab.proxy.Provider(pipelineOwner), lab.ownedTypes(1))
	lab.mustFinish("apply")
	first, userData := lab.Workspace, lab.Attr("heat_node.web", "user_data")

	lab.Workspace = acctest.NewWorkspace(t)
	lab.Write(lab.proxy.Provider(`owner = "someone else"`), pipelineNode)
	lab.ApplyFails(`a node named "web" already exists`, `with owner "prod/web"`)

	// A take-over that fails must not leave a tainted node, which the next apply would destroy under its machine.
	lab.Write(lab.proxy.Provider(pipelineOwner, "max_retries = 0"), pipelineNode)
	lab.proxy.Inject(firstTries(acctest.ServerError, func(call acctest.Call) bool { return call.IsWrite() && strings.HasSuffix(call.Path, "/document") }))
	lab.ApplyFails("Cannot create the node")
	lab.proxy.Inject(nil)

	lab.Write(lab.proxy.Provider(pipelineOwner), lab.ownedTypes(1))
	lab.Apply()
	lab.Expect("heat_node.web", "user_data", userData)
	acctest.Contains(t, first.Destroy(), "The node was left in place", "The deployment was left in place")
	lab.expectOwnedTypes(1)
	lab.expectHoldings(holdings{configs: 1, derived: ownedDeployments, deployments: ownedDeployments, containers: ownedNodes, names: ownedNodes, stacks: 1})
	lab.Destroy()
	lab.expectHoldings(holdings{})
}

func TestAccClaimsRefuseOneNameTwiceInAnApply(t *testing.T) {
	t.Parallel()
	lab := newFaultLab(t)
	lab.Write(lab.proxy.Provider(pipelineOwner), pipelineNode, lab.noteConfig(1), noteDeployment("site", 1, "count = 2", "wait = false"), `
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
	lab.expectHoldings(holdings{configs: 1, derived: 1, deployments: 1, containers: 2, names: 2, stacks: 1})
}

func TestAccTwoStatesShareANode(t *testing.T) {
	t.Parallel()
	lab := newFaultLab(t)
	other := acctest.NewWorkspace(t)
	lab.Write(lab.proxy.Provider(pipelineOwner), pipelineNode)
	lab.Apply()
	container, ctx := lab.Attr("heat_node.web", "container"), context.Background()
	document := func() []byte {
		object, err := lab.project.Swift.GetObject(ctx, container, "document", wire.MaxDocumentBytes, "")
		acctest.Must(t, err)
		return object.Body
	}
	empty := document()

	var want []string
	deployments := func(state string) (blocks string) {
		for i := range 3 {
			name := fmt.Sprint(state, i)
			blocks, want = blocks+noteDeployment(name, i), append(want, fmt.Sprint(name, " CREATE ", i))
		}
		return lab.noteConfig(1) + blocks
	}
	lab.Write(lab.proxy.Provider(pipelineOwner), pipelineNode, deployments("ours"))
	other.Write(lab.proxy.Provider(`owner = "prod/monitoring"`), `data "heat_node" "web" { name = "web" }`,
		strings.ReplaceAll(deployments("theirs"), "heat_node.web", "data.heat_node.web"))
	applies := []*acctest.Process{lab.Start("apply", "-auto-approve"), other.Start("apply", "-auto-approve")}
	acctest.Eventually(t, "the document lists the runs of both states", func() bool {
		var listed wire.Document
		acctest.Must(t, json.Unmarshal(document(), &listed))
		return len(listed.Deployments) == len(want) || applies[0].Exited() || applies[1].Exited()
	})

	// The worst that a slow writer can do: its old document lands last. Only then does the machine come up.
	err := lab.project.Swift.PutObject(ctx, container, "document", empty, 0)
	acctest.Must(t, err)
	lab.unbooted = []string{"web"}
	for _, apply := range applies {
		if printed, code := lab.finish(apply); code != 0 {
			t.Fatal(printed)
		}
	}
	other.Destroy()
	lab.PlanIsEmpty()
	lab.expectRuns(want...)
	lab.expectHoldings(holdings{configs: 1, derived: 3, deployments: 3, containers: 1, names: 1})
}
