package fleet_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAServerIsOwedItsStepUntilItHasHadIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a", "b")
		s.fail("enable a")
		s.expect(s.release("1"), turnsOf("a CREATE 1"))
		s.fail()
		s.expect(s.release("1"), "enable a, "+turnsOf("b CREATE 1"))

		t.Log("a failed step before leaves the server untouched, and the debt outlasts a change back")
		s.fail("drain a")
		report := s.expect(s.release("2"), "drain a")
		expectText(t, report.Tally(), "Failed (1): a\nNot tried (1): b\nStill owed after_each (1): a")
		s.expectRemaining("a:after_each pending b:outdated")
		s.fail()
		s.expect(s.release("1"), "enable a")

		t.Log("with no rollback a broken server stays drained")
		s.fail("b UPDATE 2")
		plain := s.release("2")
		plain.Spec.RollBack = false
		s.expect(plain, turnsOf("a UPDATE 2")+", drain b, b UPDATE 2")
		s.expect(s.release("3"), turnsOf("b UPDATE 3", "a UPDATE 3"))

		t.Log("an edited step runs nothing, and DELETE has only the first")
		edited := s.release("3")
		edited.AfterEach.Script = "true; enable"
		edited.Targets = edited.Targets[:1]
		s.expect(edited, "drain b, b DELETE 3")

		t.Log("a step whose node has gone stops a release before it begins, and is skipped for DELETE")
		lost := s.release("4")
		lost.Targets = lost.Targets[:1]
		lost.AfterEach.ServerID = "gone"
		_, err := s.apply(s.NewProcess(deploymenttest.Never), lost)
		if ran := s.ran(); err == nil || !strings.Contains(err.Error(), "after_each has nowhere to run") || len(ran) > 0 {
			t.Fatalf("ran %q (%v)", ran, err)
		}
		lost.Targets, lost.BeforeEach.ServerID = nil, "gone"
		s.drained["a"] = true // as nothing is left that could send it requests
		report = s.expect(lost, "a DELETE 3")
		expectText(t, strings.Join(report.Members[0].Warnings, ""), "before_each could not run, as its node (gone) or that node's machine is gone, so it was skipped.")
	})
}

func TestOnlyAStepOnTheServerItselfGetsItsSecrets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a")
		group := s.release("1")
		group.Spec.Actions, group.Spec.Secrets, group.Spec.SecretsVersion = []string{"CREATE"}, map[string]any{"token": "hunter2"}, "1"
		group.AfterEach.ServerID = ""
		s.expect(group, "drain a, a CREATE 1 with secrets, enable a with secrets")
	})
}

func TestAFailedReleaseGoesBackLastFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newShop(t, "a", "b", "c", "d")
		s.expect(s.release("1"), turnsOf("a CREATE 1", "b CREATE 1", "c CREATE 1", "d CREATE 1"))
		failedOnC := turnsOf("a UPDATE 2", "b UPDATE 2") + ", drain c, c UPDATE 2, c ROLLBACK 1, enable c, "

		s.fail("c UPDATE 2")
		report := s.expect(s.release("2"), failedOnC+turnsOf("b ROLLBACK 1", "a ROLLBACK 1"))
		expectText(t, report.Tally(), "Failed (1): c\nSucceeded, and rolled back (2): a, b\nNot tried (1): d")
		expectText(t, report.Releases(), "On the content that last succeeded there (4): a, b, c, d")
		s.expectRemaining("a:rolled back b:rolled back c:rolled back d:outdated")

		t.Log("a rollback that fails stops the rest")
		s.fail("c UPDATE 2", "b ROLLBACK 1")
		report = s.expect(s.release("2"), failedOnC+"drain b, b ROLLBACK 1")
		expectText(t, report.Releases(), "On the content that last succeeded there (2): c, d\nOn the new content (1): a\nOn content that failed (1): b")
		if !report.RollbackFailed() {
			t.Fatal(report.Tally())
		}

		t.Log("within max_failures only the server that failed goes back, unless that fails too")
		tolerant := s.release("3")
		tolerant.MaxFailures = 1
		s.fail("c UPDATE 3")
		report = s.expect(tolerant, turnsOf("b UPDATE 3", "a UPDATE 3")+", drain c, c UPDATE 3, c ROLLBACK 1, enable c, "+turnsOf("d UPDATE 3"))
		if !report.Complete() {
			t.Fatal(report.Tally())
		}
		tolerant = s.release("4")
		tolerant.MaxFailures = 3
		s.fail("b UPDATE 4", "b ROLLBACK 3")
		report = s.expect(tolerant, turnsOf("a UPDATE 4")+", drain b, b UPDATE 4, b ROLLBACK 3")
		if report.Complete() || !report.RollbackFailed() {
			t.Fatal(report.Tally())
		}
	})
}

func TestAReleaseThatIsKilledAtAnyWriteEndsWithEveryServerInService(t *testing.T) {
	for name, c := range map[string]struct {
		// An apply of killed, after one of first if that is set, is followed by one of next.
		first, killed, next string
		withoutSteps        bool
	}{
		"a first rollout":             {killed: "1", next: "1"},
		"a release":                   {first: "1", killed: "2", next: "2"},
		"a release that is given up":  {first: "1", killed: "2", next: "1"},
		"turns that overlap":          {first: "1", killed: "bad", next: "3", withoutSteps: true},
		"turns that overlap, resumed": {first: "1", killed: "2", next: "2", withoutSteps: true},
		"a rollback":                  {first: "1", killed: "bad", next: "3"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			writes := 0
			for killed := true; killed && !t.Failed(); writes += deploymenttest.KillStep {
				synctest.Test(t, func(t *testing.T) {
					s := newShop(t, "a", "b")
					s.withoutSteps = c.withoutSteps
					s.fail("b UPDATE bad")
					if c.withoutSteps {
						s.expect(s.release(c.first), "a CREATE 1, b CREATE 1")
					} else if c.first != "" {
						s.expect(s.release(c.first), turnsOf("a CREATE 1", "b CREATE 1"))
					}
					process := s.NewProcess(writes)
					_, _ = s.apply(process, s.release(c.killed)) // how it fails depends on the write
					killed = process.Killed()

					report, err := s.apply(s.NewProcess(deploymenttest.Never), s.release(c.next))
					must(t, err)
					time.Sleep(2 * time.Second) // for whatever the killed apply has left
					s.expectInService(fmt.Sprintf("killed at write %d", writes), report, c.next)
				})
			}
			t.Logf("killed %d times", writes/deploymenttest.KillStep-1)
		})
	}
}

func (s *shop) expectInService(when string, report *fleet.Report, version string) {
	s.t.Helper()
	events := s.ran()
	s.expectRemaining("")
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !report.Complete() || s.mostDrained > 1 {
		s.t.Fatalf("%s: %d servers were drained together in %q\n%s\n%s", when, s.mostDrained, events, report.Tally(), report.Failures(error.Error))
	}
	for _, label := range s.labels {
		if s.drained[label] || s.version[label] != version {
			s.t.Fatalf("%s: %s has version %q, and drained is %t, after %q", when, label, s.version[label], s.drained[label], events)
		}
	}
	for i, event := range events {
		isStep := strings.HasPrefix(event, "drain") || strings.HasPrefix(event, "enable")
		if !isStep && slices.Contains(events[:i], event) {
			s.t.Fatalf("%s: %q started twice in %q", when, event, events)
		}
	}
}

func TestAStepThatAKilledApplyHasLeftRunsBeforeTheNext(t *testing.T) {
	for range 8 { // ids in a random order would pass one time in two
		synctest.Test(t, func(t *testing.T) {
			s := newShop(t, "a")
			s.expect(s.release("1"), turnsOf("a CREATE 1"))
			s.balancer.Down.Store(true)
			go func() { _, _ = s.apply(s.NewProcess(deploymenttest.Never), s.release("2")) }() // it never hears of its step
			time.Sleep(5 * time.Second)
			go func() { _, _ = s.apply(s.NewProcess(deploymenttest.Never), s.release("1")) }()
			time.Sleep(5 * time.Second)
			expectText(t, strings.Join(s.waitingSteps(), ", "), "shop before_each, shop after_each")
			time.Sleep(90 * time.Second) // until both applies have given up
		})
	}
}

// waitingSteps names the runs in the balancer's document, in the order in which its agent would take them.
func (s *shop) waitingSteps() (names []string) {
	var config wire.AgentConfig
	must(s.t, json.Unmarshal([]byte(s.balancer.Node.AgentConfig), &config))
	response, err := s.Store.Client().Get(config.Collect.Request.MetadataURL)
	must(s.t, err)
	defer response.Body.Close()
	var document wire.Document
	must(s.t, json.NewDecoder(response.Body).Decode(&document))
	for _, run := range document.Deployments {
		names = append(names, run.Name)
	}
	return names
}
