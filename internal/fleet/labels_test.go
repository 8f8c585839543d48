package fleet_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// relabel gives each label the machine that another had, or a new one. The labels that it leaves out leave the group.
func (s *shop) relabel(from map[string]string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	machines, broken := map[string]*deploymenttest.Machine{}, map[string]bool{}
	s.labels = nil
	for label, old := range from {
		machines[label], broken[label] = s.machines[old], s.broken[old]
		if machines[label] == nil {
			machines[label] = s.StartMachine(s.t, old, s.execute)
		}
		s.labels = append(s.labels, label)
	}
	slices.Sort(s.labels)
	s.machines, s.broken = machines, broken
}

// releaseOn is a release with no rollback, in which only these actions run.
func (s *shop) releaseOn(version string, actions ...string) fleet.Group {
	group := s.release(version)
	group.Spec.Actions, group.Spec.RollBack, group.MaxFailures = actions, false, 1
	return group
}

func TestTheDebtOfALeavingServerPassesWithItsLabel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a", "b")
		s.fail("a CREATE 1")
		s.expect(s.releaseOn("1", "CREATE"), "drain a, a CREATE 1, "+turnsOf("b CREATE 1"))
		s.relabel(map[string]string{"a": "b"})
		s.expect(s.releaseOn("1", "CREATE"), "enable a")
		s.expectRemaining("")
	})
}

func TestALabelIsNotEnabledWhileItsNewHolderIsBroken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "b", "c")
		release := func() fleet.Group {
			group := s.releaseOn("1", "CREATE")
			group.MaxFailures = 2
			return group
		}
		s.fail("enable b", "c CREATE 1")
		s.expect(release(), turnsOf("b CREATE 1")+", drain c, c CREATE 1")
		s.relabel(map[string]string{"a": "b", "b": "c"})
		s.fail("b CREATE 1")
		s.expect(release(), "enable a, drain b, b CREATE 1")
		s.fail()
		s.expect(release(), "drain b, b CREATE 1, enable c, enable b")
		s.expectRemaining("")
	})
}

// withDebtForANewServer returns a shop whose drained label "b" is about to pass to a new server on which nothing runs.
func withDebtForANewServer(t *testing.T) (*shop, fleet.Group) {
	s := newShop(t, "b")
	s.fail("enable b")
	s.expect(s.releaseOn("1", "CREATE"), turnsOf("b CREATE 1"))
	s.fail()
	s.relabel(map[string]string{"a": "b", "b": "new"})
	return s, s.releaseOn("1", "UPDATE")
}

func TestADebtPassesToAServerThatHasNoDeploymentYet(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, group := withDebtForANewServer(t)
		s.expect(group, "enable a, enable b")
		s.expectRemaining("")
	})
	synctest.Test(t, func(t *testing.T) {
		s, _ := withDebtForANewServer(t)
		s.expect(s.releaseOn("1", "CREATE"), "enable a, "+turnsOf("b CREATE 1"))
		s.expectRemaining("")
	})
}

func TestAHandOverThatIsKilledLosesNoDebt(t *testing.T) {
	for writes := range 6 { // a hand-over's writes are an apply's first
		synctest.Test(t, func(t *testing.T) {
			s, group := withDebtForANewServer(t)
			process := s.NewProcess(writes)
			_, _ = s.apply(process, group) // how it fails depends on the write
			report, err := s.apply(s.NewProcess(deploymenttest.Never), group)
			must(t, err)
			events := s.ran()
			enabled := slices.Contains(events, "enable a") && slices.Contains(events, "enable b")
			if !process.Killed() || !report.Complete() || !enabled {
				t.Fatalf("killed at write %d (%t): ran %q\n%s", writes, process.Killed(), events, report.Tally())
			}
			s.expectRemaining("")
		})
	}
}

func TestASuccessorIsNotDrainedIfItCouldNotBeEnabled(t *testing.T) {
	for name, c := range map[string]struct {
		spoil                   func(*shop, *fleet.Group)
		events, failure, warned string
	}{
		"the node is gone": {
			spoil:   func(_ *shop, group *fleet.Group) { group.AfterEach.ServerID = "gone" },
			failure: "after_each could not follow",
		},
		"the agent is too old": {
			spoil: func(s *shop, group *fleet.Group) {
				group.AfterEach.RunAs = "haproxy"
				s.balancer.ReportWithout(wire.FeatureRunAs)
			},
			failure: "lacks " + string(wire.FeatureRunAs),
		},
		"the node of both steps is gone": {
			spoil: func(_ *shop, group *fleet.Group) {
				group.BeforeEach.ServerID, group.AfterEach.ServerID = "gone", "gone"
			},
			events: "a DELETE 1", warned: "so it was skipped",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newShop(t, "a", "b")
				s.expect(s.release("1"), turnsOf("a CREATE 1", "b CREATE 1"))
				s.relabel(map[string]string{"a": "b"})
				s.labelHasPassed = true
				group := s.release("1")
				c.spoil(s, &group)
				report := s.expect(group, c.events)
				failures, warnings := report.Failures(error.Error), strings.Join(report.Members[1].Warnings, "\n")
				if report.Complete() != (c.failure == "") || !strings.Contains(failures, c.failure) || !strings.Contains(warnings, c.warned) {
					t.Fatalf("%s\n%s\n%s", report.Tally(), failures, warnings)
				}
			})
		})
	}
}

func TestADebtPassesInAFirstRolloutAndInARelease(t *testing.T) {
	for _, first := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			s := newShop(t, "b")
			group := s.releaseOn("1", "CREATE", "UPDATE")
			if first {
				group.MaxFailures = 0 // so the group is not saved
			}
			s.fail("enable b")
			s.expect(group, turnsOf("b CREATE 1"))
			s.fail()
			s.relabel(map[string]string{"a": "b", "b": "new"})
			s.expect(s.releaseOn("2", "CREATE", "UPDATE"), turnsOf("a UPDATE 2", "b CREATE 2"))
			s.expectRemaining("")
		})
	}
}
