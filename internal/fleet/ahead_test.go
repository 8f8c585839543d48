package fleet_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
)

// callsInARow counts the calls to Heat that an apply waits for one after another, its plan included. On the test's
// clock it compares applies with two lengths of a call, so that all other waits drop out.
func (s *shop) callsInARow(group fleet.Group, call time.Duration) int {
	s.t.Helper()
	apply := func(delay time.Duration, version string) time.Duration {
		process := s.NewProcess(deploymenttest.Never)
		process.Delay = delay
		group.Spec = s.release(version).Spec
		began := time.Now()
		report, err := s.apply(process, group)
		must(s.t, err)
		if !report.Complete() {
			s.t.Fatal(report.Failures(error.Error))
		}
		return time.Since(began)
	}
	apply(0, "1")
	return int((apply(2*call, "2") - apply(call, "3") + call/2) / call)
}

func TestABatchWaitsForFewCallsToHeat(t *testing.T) {
	for name, c := range map[string]struct {
		withoutSteps bool
		want         int
	}{
		// The plan's listing and the apply's, the start of each of three batches, and the last results.
		"with no steps": {true, 2 + 3 + 1},
		// Each batch waits for its debts, its start, its results and the clearing of its debts.
		"with steps": {false, 2 + 3*4},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newShop(t, "a", "b", "c", "d", "e", "f")
				s.withoutSteps = c.withoutSteps
				group := s.release("1")
				group.BatchSize = 2
				if got := s.callsInARow(group, 500*time.Millisecond); got != c.want {
					t.Fatalf("%d calls came one after another, want %d", got, c.want)
				}
			})
		})
	}
}

func TestARolloutThatStopsLeavesNothingOfItsHeadStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a", "b", "c")
		s.withoutSteps = true
		s.expect(s.release("1"), "a CREATE 1, b CREATE 1, c CREATE 1")
		s.fail("b UPDATE 2")
		s.expect(s.release("2"), "a UPDATE 2, b UPDATE 2, b ROLLBACK 1, a ROLLBACK 1")
		unused, err := s.Heat.UnusedConfigs(t.Context())
		if err != nil || len(unused) > 0 {
			t.Fatalf("it left %v (%v)", unused, err)
		}
	})
}

func TestATurnDoesNotGoByAnOldListing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a", "b")
		s.withoutSteps = true
		s.expect(s.release("1"), "a CREATE 1, b CREATE 1")
		s.machines["a"].Down.Store(true)
		go func() { // while the rollout waits for a, another state takes b over
			time.Sleep(15 * time.Second)
			other := s.release("other")
			_, _ = s.NewProcess(deploymenttest.Never).Deployer.Create(t.Context(), other.SpecFor(other.Targets[1])) // the events show it
			s.machines["a"].Down.Store(false)
		}()
		group := s.release("2")
		group.Spec.RollBack = false
		report := s.expect(group, "b UPDATE other, a UPDATE 2")
		if failures := report.Failures(error.Error); !strings.HasPrefix(failures, "[b] ") {
			t.Fatal(report.Tally(), failures)
		}
	})
}
