//go:build acceptance

package deployment_test

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccGroupConvergesUnderFaults(t *testing.T) {
	t.Parallel()
	for _, seed := range acctest.Seeds(t) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			lab := newFleetLab(t, "a", "b", "c")
			proxy := lab.project.NewProxy()
			proxy.Inject(acctest.RandomFaults(seed, 0.1))
			converge := func(command string) {
				t.Helper()
				for try := 1; ; try++ {
					printed, code := lab.Start(command, "-auto-approve").Wait()
					if code == 0 {
						return
					} else if try == 12 {
						t.Fatal(printed)
					}
				}
			}
			lab.Write(proxy.Provider(), groupBlock(1, lab.servers("a", "b"), withDelete))
			converge("apply")
			lab.ran("a CREATE 1", "b CREATE 1")
			lab.Write(proxy.Provider(), groupBlock(2, lab.servers("b", "c"), withDelete))
			converge("apply")
			lab.ran("a DELETE 1", "b UPDATE 2", "c CREATE 2")
			lab.expectDeployments(2)
			converge("destroy")
			lab.ran("b DELETE 2", "c DELETE 2")
			lab.expectDeployments(0)
			if _, faults := proxy.Injected(); len(faults) < 4 || lab.project.ConfigNames() != "" {
				t.Fatalf("the faults %v left the configs %q", faults, lab.project.ConfigNames())
			}
		})
	}
}

// At the end of a first rollout, each member loses its mark as unsaved. One that still has it is enough to resume.
func TestAccGroupKilledAsItsFirstRolloutEnds(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b")
	proxy := lab.project.NewProxy()
	lab.Write(proxy.Provider(), groupBlock(1, lab.servers("a", "b")))
	unmarked := 0
	killed := proxy.KillAt(func(call acctest.Call) bool {
		if call.Method == http.MethodPut && bytes.Contains(call.Body, []byte(`"label"`)) && !bytes.Contains(call.Body, []byte(`"unsaved"`)) {
			unmarked++
		}
		return unmarked == 2
	}, false, func() *acctest.Process { return lab.Start("apply", "-auto-approve") })
	killed.Wait()
	proxy.Drain()
	lab.expectUnsaved()
	acctest.Lacks(t, lab.Apply(), "Warning: Deployment group")
	lab.ran("a CREATE 1", "b CREATE 1")
	lab.expectDeployments(2)
	lab.PlanIsEmpty()
}
