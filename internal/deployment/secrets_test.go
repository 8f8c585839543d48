package deployment_test

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
)

func (p *project) withToken(version, token string, actions ...string) deployment.Spec {
	spec := p.release(version, actions...)
	spec.Secrets, spec.SecretsVersion = map[string]any{"token": token}, "1"
	return spec
}

func (p *project) expectRan(want string) {
	p.t.Helper()
	if got := strings.ReplaceAll(p.ran(), `"`, ""); got != want {
		p.t.Fatalf("ran %q, want %q", got, want)
	}
}

func (p *project) keepsSecrets() bool {
	entry, err := p.Store.Get(p.t.Context(), p.machine.Node.Container(), "deployment-"+p.state.ID, 1<<20)
	must(p.t, err)
	return strings.Contains(string(entry.Body), "sealed")
}

func TestDeleteGetsTheSecretsOfTheLastRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		all := []string{"CREATE", "DELETE", "UPDATE"}
		must(t, p.apply(p.newProcess(), p.withToken("v1", "a", all...)))
		must(t, p.apply(p.newProcess(), p.withToken("v2", "b", all...)))
		must(t, p.apply(p.newProcess(), p.withToken("v2", "renamed", "DELETE", "UPDATE")))
		must(t, p.apply(p.newProcess(), p.withToken("v3", "skipped", "DELETE")))
		must(t, p.destroy(p.newProcess()))
		p.expectRan("CREATE v1 with {token:a} UPDATE v2 with {token:b} DELETE v3 with {token:b}")
	})
}

func TestADeploymentThatRunsOnlyDeleteKeepsItsLatestSecrets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		spec := p.withToken("v1", "a", "DELETE")
		must(t, p.apply(p.newProcess(), spec))
		spec.Secrets["token"], spec.SecretsVersion = "b", "2"
		must(t, p.apply(p.newProcess(), spec))
		must(t, p.destroy(p.newProcess()))
		p.expectRan("DELETE v1 with {token:b}")
	})
}

func TestADeleteThatFailedGetsItsSecretsAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		must(t, p.apply(p.newProcess(), p.withToken("bad", "a", "DELETE")))
		for range 2 {
			if err := p.destroy(p.newProcess()); err == nil {
				t.Fatal("the destroy passed")
			}
			p.expectRan("DELETE bad with {token:a}")
		}
	})
}

func TestSecretsAreKeptOnlyWhileDeleteIsAmongTheActions(t *testing.T) {
	for writes, killed := 0, true; killed; writes++ {
		synctest.Test(t, func(t *testing.T) {
			p := newProject(t)
			without, with := p.withToken("v1", "a", "CREATE"), p.withToken("v1", "a", "CREATE", "DELETE")
			must(t, p.apply(p.newProcess(), with))
			must(t, p.newProcess().Deployer.Amend(t.Context(), p.ref(), without))
			if p.keepsSecrets() {
				t.Fatal("they are kept with no DELETE")
			}
			process := p.NewProcess(writes)
			_ = process.Deployer.Amend(t.Context(), p.ref(), with) // it fails if it is killed
			killed = process.Killed()
			must(t, p.destroy(p.newProcess()))
			got := strings.TrimPrefix(p.ran(), `CREATE v1 with {"token":"a"}`)
			if got != ` DELETE v1 with {"token":"a"}` && (got != "" || !killed) {
				t.Errorf("after %d writes, the destroy ran %q", writes, got)
			}
		})
	}
}

func TestAGroupThatAddsDeleteAsItRemovesAServerGivesItsSecrets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		must(t, p.apply(p.newProcess(), p.withToken("v1", "a", "CREATE")))
		how := deployment.Removal{Actions: []string{"DELETE"}}
		_, err := p.newProcess().Deployer.Delete(t.Context(), p.ref(), how)
		if err == nil || !strings.Contains(err.Error(), "which were not kept") {
			t.Fatalf("with no secrets: %v", err)
		}
		how.Secrets = map[string]any{"other": "b"}
		_, err = p.newProcess().Deployer.Delete(t.Context(), p.ref(), how)
		if err == nil || !strings.Contains(err.Error(), "which were not kept") {
			t.Fatalf("with only another secret: %v", err)
		}
		how.Secrets = map[string]any{"token": "b"}
		_, err = p.newProcess().Deployer.Delete(t.Context(), p.ref(), how)
		must(t, err)
		p.expectRan("CREATE v1 with {token:a} DELETE v1 with {token:b}")
	})
}

func TestASourceThatIsGoneFailsOnlyARunThatIsDue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		must(t, p.apply(p.newProcess(), p.withToken("v1", "a", "CREATE", "UPDATE")))
		fromFile := func(version string) deployment.Spec {
			spec := p.withToken(version, "", "CREATE", "UPDATE")
			spec.Secrets["token"] = nil
			spec.SecretsFrom = map[string]deployment.SecretFile{"token": {ServerID: "gone", Path: "/token"}}
			return spec
		}
		_, err := p.newProcess().Deployer.Update(t.Context(), p.ref(), fromFile("v1"))
		must(t, err)
		err = p.apply(p.newProcess(), fromFile("v2"))
		if err == nil || errors.Is(err, channel.ErrGone) || !strings.Contains(err.Error(), `"token" could not be read from /token`) {
			t.Fatalf("got %v", err)
		}
		p.expectRan("CREATE v1 with {token:a}")
	})
}
