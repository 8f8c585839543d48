package fleet_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
)

// killedAtEachWrite has prepare set a new shop up for each write of the group that it returns. That group is applied
// again after the kill, and no label may then be out of service.
func killedAtEachWrite(t *testing.T, prepare func(t *testing.T) (*shop, fleet.Group)) {
	for writes, killed := 0, true; killed && !t.Failed(); writes += deploymenttest.KillStep {
		synctest.Test(t, func(t *testing.T) {
			s, group := prepare(t)
			process := s.NewProcess(writes)
			_, _ = s.apply(process, group) // how it fails depends on the write
			killed = process.Killed()
			report, err := s.apply(s.NewProcess(deploymenttest.Never), group)
			must(t, err)
			time.Sleep(2 * time.Second) // for whatever the killed apply has left
			events := s.ran()
			s.mutex.Lock()
			defer s.mutex.Unlock()
			for label, drained := range s.drained {
				if drained || !report.Complete() {
					t.Fatalf("killed at write %d: %s has drained = %t after %q\n%s", writes, label, drained, events, report.Failures(error.Error))
				}
			}
		})
	}
}

func TestAReplacementThatIsKilledKeepsItsDebt(t *testing.T) {
	for _, actions := range [][]string{{"DELETE"}, {"CREATE", "DELETE"}} {
		killedAtEachWrite(t, func(t *testing.T) (*shop, fleet.Group) {
			s := newShop(t, "a")
			on := func(instanceID string) fleet.Group {
				group := s.release("1")
				group.Spec.Actions, group.Targets[0].InstanceID = actions, instanceID
				return group
			}
			_, err := s.apply(s.NewProcess(deploymenttest.Never), on("old"))
			must(t, err)
			return s, on("new")
		})
	}
}

func TestAServerWhoseCreateNeverStartedIsNotBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a")
		s.fail("drain a")
		s.expect(s.release("1"), "drain a")
		withoutCreate := s.release("1")
		withoutCreate.Spec.Actions = []string{"UPDATE"}
		s.expect(withoutCreate, "enable a")
	})
}

func TestAServerIsEnabledUnderEachLabelThatItWasDrainedUnder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a")
		as := func(label, version string) fleet.Group {
			group := s.release(version)
			group.Targets[0].Label, group.Spec.RollBack = label, false
			return group
		}
		s.fail("enable a")
		s.expect(as("a", "1"), turnsOf("a CREATE 1"))
		report := s.expect(as("b", "1"), "enable a")
		if failures := report.Failures(error.Error); !strings.Contains(failures, `under the label "a"`) {
			t.Fatal(failures)
		}
		s.fail("enable b")
		s.expect(as("b", "1"), "enable a")

		s.expect(as("b", "2"), turnsOf("b UPDATE 2"))
		s.fail()
		s.expect(as("c", "3"), "drain c, c UPDATE 3, enable b, enable c")
		s.expect(as("c", "4"), turnsOf("c UPDATE 4"))
		s.expectRemaining("")
	})
}

// withNewServer returns a shop whose label "a" is about to pass to another server, and the group that does that.
func withNewServer(t *testing.T) (*shop, fleet.Group) {
	s := newShop(t, "a")
	s.expect(s.release("1"), turnsOf("a CREATE 1"))
	s.machines["a"] = s.StartMachine(t, "successor", s.execute)
	s.labelHasPassed = true
	return s, s.release("1")
}

func TestTheRemovalOfAServerLeavesItsSuccessorInService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, group := withNewServer(t)
		s.expect(group, turnsOf("a CREATE 1", "a DELETE 1"))
		s.expectRemaining("")
	})
	killedAtEachWrite(t, withNewServer)
}

func TestASuccessorThatCannotBeEnabledAgainHasFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a", "b")
		s.expect(s.release("1"), turnsOf("a CREATE 1", "b CREATE 1"))
		s.labels, s.machines["a"] = []string{"a"}, s.machines["b"]
		s.fail("enable a")
		report := s.expect(s.release("1"), turnsOf("a DELETE 1"))
		expectText(t, report.Tally(), "Failed (1): a\nSucceeded (1): a (removal)\nStill owed after_each (1): a")
		s.expectRemaining("a:after_each pending")
		s.fail()
		s.expect(s.release("1"), "enable a")
	})
}

func TestAStepsNoticesReachTheReport(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a")
		s.balancer.Notice.Store(new("The disk of release-7731 did not sync.\x1b[2J"))
		s.fail("enable a")
		report := s.expect(s.release("release-7731"), turnsOf("a CREATE release-7731"))
		const notice = "The disk of ${version} did not sync."
		expectText(t, strings.Join(report.Members[0].Notices, "\n"), "before_each: "+notice+"\nafter_each: "+notice)

		s.fail()
		s.expect(s.release("release-7731"), "enable a")
		emptied := s.release("release-7731")
		emptied.Targets = nil
		report = s.expect(emptied, "drain a, a DELETE release-7731")
		expectText(t, strings.Join(report.Members[0].Notices, "\n"), "before_each: "+notice)
	})
}

func TestASecretFileIsReadOnceInAnApplyAndOnlyForARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a", "b", "c")
		reads, got := 0, map[string]int{}
		source := s.StartMachine(t, "db", s.execute)
		source.ServeFiles(func(string) []byte {
			reads++
			return fmt.Append(nil, "token-", reads)
		})
		s.observe = func(run deploymenttest.Run) { got[string(run.Secrets["token"])]++ }
		apply := func(version string) {
			group := s.release(version)
			group.BatchSize, group.BeforeEach.ServerID, group.AfterEach.ServerID = 2, "", ""
			group.Spec.Secrets, group.Spec.SecretsVersion = map[string]any{"token": nil}, "1"
			group.Spec.SecretsFrom = map[string]deployment.SecretFile{"token": {ServerID: source.Node.ID, Path: "/token"}}
			_, err := s.apply(s.NewProcess(deploymenttest.Never), group)
			must(t, err)
		}
		apply("1")
		apply("1")
		s.fail("c UPDATE 2")
		apply("2")
		// A turn has three runs, with its steps. The second release has five turns, and the rollback of c.
		expectText(t, fmt.Sprint(reads, got), `2 map["token-1":9 "token-2":16]`)
	})
}
