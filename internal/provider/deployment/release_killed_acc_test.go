//go:build acceptance

package deployment_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

const (
	// A broken release makes at least this many writes before its first rollback starts, and this many in all.
	writesBeforeRollback, writesOfBrokenRelease = 75, 135
	// killLanes is how many labs share the writes when each of them is tried.
	killLanes = 3
)

// TestAccAKilledReleaseEndsInService kills Terraform at one write of a rollout and at one of its rollback, or with
// HEAT_TEST_EVERY_WRITE at each in turn. The service still gets that write, so the kills leave each state that there is.
func TestAccAKilledReleaseEndsInService(t *testing.T) {
	t.Parallel()
	if os.Getenv("HEAT_TEST_EVERY_WRITE") != "" {
		killAtEveryWrite(t)
		return
	}
	lab := newKillLab(t)
	for _, seed := range acctest.Seeds(t) {
		random := rand.New(rand.NewPCG(seed, 0))
		inRollout := 1 + random.IntN(writesBeforeRollback)
		inRollback := writesOfBrokenRelease - random.IntN(writesOfBrokenRelease-writesBeforeRollback)
		for _, write := range []int{inRollout, inRollback} {
			if killed := lab.killAndMend(write); !killed {
				t.Fatalf("the release made fewer than %d writes", write)
			}
		}
	}
	lab.PlanIsEmpty()
}

func killAtEveryWrite(t *testing.T) {
	for lane := 1; lane <= killLanes; lane++ {
		t.Run(fmt.Sprint("lane ", lane), func(t *testing.T) {
			t.Parallel()
			lab := newKillLab(t)
			kills := 0
			for killed := true; killed; {
				killed = lab.killAndMend(lane + kills*killLanes)
				if killed {
					kills++
				}
			}
			lab.PlanIsEmpty()
			t.Logf("killed at %d writes", kills)
			if lane+kills*killLanes <= writesOfBrokenRelease {
				t.Fatalf("the release made fewer than %d writes", writesOfBrokenRelease)
			}
		})
	}
}

// killLab has the smallest group that shows both kinds of rollback: "b" fails and goes back in its own turn, and "a",
// which had succeeded, in a turn of the group's rollback.
type killLab struct {
	*fleetLab
	proxy *acctest.Proxy
	// releases counts the good ones.
	releases int
	// drained and serving are by label, as the runs so far have left them.
	drained map[string]bool
	serving map[string]string
}

func newKillLab(t *testing.T) *killLab {
	lab := &killLab{fleetLab: newFleetLab(t, "a", "b", "balancer"), drained: map[string]bool{}, serving: map[string]string{}}
	lab.proxy = lab.project.NewProxy()
	lab.WriteFile("config.tf", lab.proxy.Provider(acctest.OwnerArgument))
	lab.WriteFile("site.sh", fmt.Sprintf(`cd '%s'
page=$(cat "$heat_files_path/dist/page")
echo "run $deploy_label $page${deploy_rollback:+ again}" >>runs
[ "$deploy_label $page" != "b broken" ]`, lab.control))
	step := func(argument, verb string) string {
		script := fmt.Sprintf(`echo "%s $deploy_label" >>'%s/runs'`, verb, lab.control)
		return fmt.Sprintf("%s = { server_id = %q, script = %q }", argument, lab.made["balancer"].ID, script)
	}
	lab.Write(inlineGroup(lab.servers("a", "b"), ownScript, distFiles, "batch_size = 1", `on_failure = "rollback"`,
		step("before_each", "drain"), step("after_each", "enable")))
	lab.releaseAGoodOne("the first rollout")
	return lab
}

// killAndMend kills a broken release at a write, counted from 1, and applies a good one. It reports whether that write came.
func (l *killLab) killAndMend(write int) (killed bool) {
	l.WriteFile("dist/page", "broken")
	writes := 0
	isTheWrite := func(call acctest.Call) bool {
		if call.IsWrite() {
			writes++
		}
		return call.IsWrite() && writes == write
	}
	printed, code := l.proxy.KillAt(isTheWrite, true, func() *acctest.Process { return l.Start("apply", "-auto-approve") }).Wait()
	l.proxy.Drain()
	l.proxy.Inject(nil)
	killed = code < 0
	if !killed {
		l.t.Logf("the whole release makes %d writes", writes)
		acctest.Contains(l.t, printed, "Succeeded, and rolled back (1): a", "On the content that last succeeded there (2): a, b")
	}
	l.releaseAGoodOne(fmt.Sprint("the kill at write ", write))
	return killed
}

func (l *killLab) releaseAGoodOne(after string) {
	l.releases++
	page := fmt.Sprint("v", l.releases)
	l.WriteFile("dist/page", page)
	l.Apply()
	l.Expect(groupAddress, "remaining", "{}")

	events := l.newRuns()
	l.seen += len(events)
	fault := l.replay(events)
	for _, label := range []string{"a", "b"} {
		if fault == "" && (l.drained[label] || l.serving[label] != page) {
			fault = fmt.Sprintf("%s has %q, and drained is %t", label, l.serving[label], l.drained[label])
		}
	}
	if fault != "" {
		l.t.Fatalf("after %s, %s: %s", after, fault, strings.Join(events, ", "))
	}
}

// replay returns the first promise that the events break, if any.
func (l *killLab) replay(events []string) (fault string) {
	started := map[string]bool{}
	for _, event := range events {
		words := strings.Fields(event)
		verb, label := words[0], words[1]
		if verb == "run" {
			l.serving[label] = words[2]
		} else {
			l.drained[label] = verb == "drain"
		}
		bIsBroken := l.serving["b"] == "broken"
		switch {
		case verb == "run" && started[event]:
			return fmt.Sprintf("%q started twice", event)
		case verb == "run" && !l.drained[label]:
			return fmt.Sprintf("%q started in service", event)
		case bIsBroken && !l.drained["b"]:
			return "b was enabled while it was broken"
		case l.drained["a"] && l.drained["b"] && !bIsBroken:
			return "two healthy servers were drained together"
		}
		started[event] = true
	}
	return ""
}
