package deployment_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// safely is a release that is rolled back if it fails.
func (p *project) safely(version string) deployment.Spec {
	spec := p.release(version, everyAction...)
	spec.RollBack = true
	return spec
}

func (p *project) safelyWithoutUpdate(version string) deployment.Spec {
	spec := p.safely(version)
	spec.Actions = []string{"CREATE"}
	return spec
}

// expectApply wants these runs, and an error with each phrase, or with no phrase a success.
func (p *project) expectApply(spec deployment.Spec, runs string, phrases ...string) {
	p.t.Helper()
	err := p.apply(p.newProcess(), spec)
	p.lastError = err
	ran := p.ran()
	if ran != runs || (err != nil) != (len(phrases) > 0) {
		p.t.Fatalf("the machine ran %q, want %q (%v)", ran, runs, err)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			p.t.Fatalf("missing %q in: %v", phrase, err)
		}
	}
}

func TestAFailedUpdateIsRolledBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		p.expectApply(p.safely("bad"), "CREATE bad", "exit code 3", "a failed CREATE has nothing to go back to")
		p.expectApply(p.safely("1"), "CREATE 1")
		p.expectApply(p.release("bad", everyAction...), "UPDATE bad", "exit code 3")

		t.Log("the last success counts, however many failures came after it, and each plan offers the release again")
		for range 2 {
			p.expectApply(p.safely("bad"), "UPDATE bad ROLLBACK 1", "UPDATE of deployment", "exit code 3", "It was rolled back")
		}
		if p.state.InputValues["version"] != "bad" || !p.state.RolledBack {
			t.Fatalf("state has %+v", p.state)
		}

		t.Log("a configuration that goes back too runs nothing")
		p.expectApply(p.safely("1"), "")
		p.expectSettled(p.safely("1"))

		t.Log("content that was only stored has not succeeded")
		p.expectApply(p.safelyWithoutUpdate("2"), "")
		p.expectApply(p.safely("bad"), "UPDATE bad ROLLBACK 1", "It was rolled back")
		must(t, p.destroy(p.newProcess()))
		if ran := p.ran(); ran != "DELETE 1" {
			t.Fatal(ran)
		}
		p.expectNothingLeft()
	})
}

func TestARollbackHasATimeoutOfItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		p.expectApply(p.safely("1"), "CREATE 1")
		p.expectApply(p.safely("slow"), "UPDATE slow ROLLBACK 1", "Timed out after 1m0s", "It was rolled back")
		p.machine.Down.Store(true)
		p.expectApply(p.safely("2"), "", "never picked the run up", "the run never started")
	})
}

func TestAFailedRollbackIsNotHidden(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		p.expectApply(p.safely("frail"), "CREATE frail")
		p.expectApply(p.safely("bad"), "UPDATE bad ROLLBACK frail", "UPDATE of deployment", "The rollback of deployment", "did not succeed")
		err := p.lastError
		_, rollbackFailed := errors.AsType[*deployment.RollbackError](err)
		_, runFailed := errors.AsType[*deployment.RunError](err)
		if !rollbackFailed || !runFailed {
			t.Fatalf("got a %T", err)
		}
		p.expectApply(p.safely("frail"), "UPDATE frail")
	})
}

func TestARollbackTakesThePresentSecretsThatItNeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		with := func(version, secretsVersion string, secrets map[string]any) deployment.Spec {
			spec := p.safely(version)
			spec.Actions, spec.SecretsVersion, spec.Secrets = []string{"CREATE", "UPDATE"}, secretsVersion, secrets
			return spec
		}
		p.expectApply(with("1", "a", map[string]any{"pw": "old"}), `CREATE 1 with {"pw":"old"}`)
		p.expectApply(with("bad", "b", map[string]any{"pw": "new", "key": "k"}), `UPDATE bad with {"key":"k","pw":"new"} ROLLBACK 1 with {"pw":"new"}`, "It was rolled back")
		p.expectApply(with("1", "a", map[string]any{"pw": "old"}), `UPDATE 1 with {"pw":"old"}`)
		p.expectApply(with("bad", "", nil), "UPDATE bad", `needs the secret input "pw"`, "did not succeed")
	})
}

func TestTheContentThatFailedIsNotRunAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		p.expectApply(p.safely("1"), "CREATE 1")
		again := p.safely("1")
		again.Triggers = "again"
		p.expectApply(again, "UPDATE 1")
		_, err := p.newProcess().Deployer.RollBack(t.Context(), p.ref(), p.withSteps(again, ""))
		if ran := p.ran(); !errors.Is(err, deployment.ErrNothingToGoBackTo) || ran != "" {
			t.Fatalf("the machine ran %q (%v)", ran, err)
		}
	})
}

// withSteps adds steps that take longer than the timeout. The one that is named fails.
func (p *project) withSteps(spec deployment.Spec, failing string) deployment.Spec {
	step := func(name string) deployment.StepFunc {
		return func(context.Context, string, string, []wire.Input) error {
			p.note(name)
			time.Sleep(2 * spec.Timeout)
			if name == failing {
				return errors.New(name + " failed")
			}
			return nil
		}
	}
	spec.Steps = deployment.Steps{Before: step("drain"), After: step("enable")}
	return spec
}

func TestADrainedServerIsOwedItsStepUntilARunHasSucceeded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		stepped := func(version, failing string) deployment.Spec {
			return p.withSteps(p.release(version, everyAction...), failing)
		}
		p.expectApply(stepped("1", "drain"), "drain", "drain failed")
		p.expectApply(stepped("1", ""), "drain CREATE 1 enable")
		p.expectApply(stepped("1", ""), "")

		t.Log("a change that is taken back, and a step that fails, leave the debt")
		p.expectApply(stepped("2", "drain"), "drain", "drain failed")
		p.expectApply(stepped("1", "enable"), "enable", "enable failed")
		p.expectApply(stepped("1", ""), "enable")

		t.Log("a broken server stays drained, even if its next action is skipped")
		p.expectApply(stepped("bad", ""), "drain UPDATE bad", "exit code 3")
		p.expectApply(p.withSteps(p.safelyWithoutUpdate("2"), ""), "")
		p.expectApply(p.withSteps(p.safely("bad"), ""), "drain UPDATE bad ROLLBACK 1 enable", "It was rolled back")
		p.expectApply(stepped("3", ""), "drain UPDATE 3 enable")
		p.expectSettled(stepped("3", ""))
	})
}

func TestAGroupCanTakeBackTheUpdateWithWhichItTookADeploymentOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		p.expectApply(p.safely("1"), "CREATE 1")
		member := p.safely("2")
		member.Group = &deployment.Membership{ID: "group", Label: "web"}
		p.expectApply(member, "UPDATE 2")
		_, err := p.newProcess().Deployer.RollBack(t.Context(), p.ref(), member)
		if ran := p.ran(); err != nil || ran != "ROLLBACK 1" {
			t.Fatalf("the machine ran %q (%v)", ran, err)
		}
	})
}
