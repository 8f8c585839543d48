//go:build acceptance

package deployment_test

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccGroupGoesByItsCurrentActions(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b", "c", "d")
	lab.Write(groupBlock(1, lab.servers("a", "b", "c", "d"), withDelete))
	lab.Apply()
	lab.ran("a CREATE 1", "b CREATE 1", "c CREATE 1", "d CREATE 1")

	t.Log("DELETE is taken out as one server leaves and the others are replaced")
	lab.Env = append(lab.Env, "TF_VAR_disk=-ssd")
	lab.Write(groupBlock(1, lab.servers("a", "b", "c")))
	lab.Apply()
	lab.ran("a CREATE 1-ssd", "b CREATE 1-ssd", "c CREATE 1-ssd")

	t.Log("DELETE is put in as a server leaves")
	lab.Write(groupBlock(1, lab.servers("a", "b"), withDelete))
	lab.Apply()
	lab.ran("c DELETE 1-ssd")

	t.Log("a destroy goes by actions that the rollout did not bring to every server")
	lab.set("fail", "a")
	lab.Write(groupBlock(2, lab.servers("a", "b"), "batch_size = 1"))
	lab.ApplyFails("Not tried (1): b")
	lab.ran("a UPDATE 2-ssd")
	lab.Destroy()
	lab.ran()
	lab.expectDeployments(0)
}

// killAfterTheArchive kills an apply once it has written the archive entries of this many deployments, and loses the write to Heat that follows each.
func (l *fleetLab) killAfterTheArchive(proxy *acctest.Proxy, deployments int) {
	l.t.Helper()
	var mutex sync.Mutex
	archived, tried := map[string]bool{}, map[string]bool{}
	proxy.Inject(func(call acctest.Call) acctest.Fault {
		if call.Method != http.MethodPut {
			return acctest.NoFault
		}
		mutex.Lock()
		defer mutex.Unlock()
		id, isEntry := strings.CutPrefix(path.Base(call.Path), "deployment-")
		if isEntry {
			archived[id] = true
		}
		if call.Route != acctest.ToHeat || !archived[id] {
			return acctest.NoFault
		}
		tried[id] = true
		return acctest.Stall
	})
	apply := l.Start("apply", "-auto-approve")
	acctest.Eventually(l.t, "the apply writes to Heat", func() bool {
		mutex.Lock()
		defer mutex.Unlock()
		return len(tried) == deployments
	})
	apply.Kill()
	proxy.Inject(nil)
}

func TestAccGroupKeepsItsPaceForADeleteThatHeatNeverHeardOf(t *testing.T) {
	t.Parallel()
	for name, component := range map[string]bool{"in actions": false, "in a component config": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := newFleetLab(t, "a", "b")
			proxy := lab.project.NewProxy()
			write := func(actions string, lines ...string) {
				if component {
					lab.WriteFile("config.tf", fmt.Sprintf(`
resource "heat_software_config" "app" {
  name   = "app"
  group  = "component"
  config = { configs = [{ actions = %s, tool = "script", config = file("app.sh") }] }
  lifecycle { create_before_destroy = true }
}`, actions))
				} else {
					lines = append(lines, "actions = "+actions)
				}
				lab.Write(proxy.Provider(), groupBlock(1, lines...))
			}
			write(`["CREATE"]`, lab.servers("a", "b"))
			lab.Apply()
			lab.ran("a CREATE 1", "b CREATE 1")
			write(`["CREATE", "DELETE"]`, lab.servers("a", "b"))
			lab.killAfterTheArchive(proxy, 2)

			// One at a time, the second server has no turn once the first has failed.
			lab.set("fail", "a")
			write(`["CREATE", "DELETE"]`, "servers = {}", "batch_size = 1")
			printed := lab.ApplyFails("Failed (1): a (removal)")
			lab.ran("a DELETE 1")
			acctest.Contains(t, printed, "Not tried (1): b (removal)")
		})
	}
}

func TestAccTheLeftoverOfAFirstRolloutBlocksNothing(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a")
	lab.WriteFile("config.tf", "")
	dir := t.TempDir()
	file := func(name, content string) string {
		return fmt.Sprintf("%q = { content = %q }", filepath.Join(dir, name), content)
	}
	group := func(name, script string, files ...string) string {
		return fmt.Sprintf("resource \"heat_software_deployment_group\" \"app\" {\nname = %q\n%s\nscript = %q\nfiles = { %s }\n}",
			name, lab.servers("a"), script, strings.Join(files, ", "))
	}
	single := siteBlock(lab.made["a"].ID, "files = { "+file("motd", "mended")+" }")
	lab.Write(group("first", "exit 1", file("page", "broken"), file("motd", "broken")))
	lab.ApplyFails("Failed (1): a")
	lab.expectUnsaved()

	lab.Write(group("second", "true", file("page", "mended")), single)
	acctest.Contains(t, lab.Apply(), `The first rollout of the group "first" never finished`, "import")
	for _, name := range []string{"page", "motd"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		acctest.Must(t, err)
		if string(content) != "mended" {
			t.Fatalf("%s has %q", name, content)
		}
	}
	lab.PlanIsEmpty()

	t.Log("a group that is in state keeps its paths")
	lab.Write(group("second", "true", file("page", "mended")), siteBlock(lab.made["a"].ID, "files = { "+file("page", "mine")+" }"))
	lab.ApplyFails(`"second"`, filepath.Join(dir, "page"))
}

func TestAccGroupKeepsTheFilesThatAnyMemberNeeds(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b")
	lab.WriteFile("config.tf", lab.project.Provider(`owner = "pipeline"`))
	lab.WriteFile("site.sh", lab.inlineScript()+`[ ! -e "fail-$label" ]`)
	lab.WriteFile("dist/page", "v1")
	write := func(labels ...string) {
		lab.Write(inlineGroup(lab.servers(labels...), ownScript, distFiles, withDelete, "batch_size = 1"))
	}
	write("a", "b")
	lab.Apply()
	lab.ran("a CREATE  v1", "b CREATE  v1")

	t.Log("a new state takes the group over, and the old group's copy goes")
	lab.Run(0, "state", "rm", groupAddress)
	lab.Apply()
	lab.ran()

	lab.WriteFile("dist/page", "v2")
	repair := lab.set("fail", "a")
	lab.ApplyFails("Not tried (1): b")
	lab.ran("a UPDATE  v2")
	lab.expectPages("v1", "v2")

	repair()
	write("a")
	lab.Apply()
	lab.ran("a UPDATE  v2", "b DELETE  v1")
	lab.expectPages("v2")
	lab.Destroy()
	lab.ran("a DELETE  v2")
	lab.expectPages()
}
