//go:build acceptance

package provider_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// mirrorSettings returns a CLI configuration under which `init` finds the built provider, and asks no registry.
func mirrorSettings(t *testing.T) string {
	mirror := t.TempDir()
	for _, registry := range []string{"terraform.io", "opentofu.org"} {
		dir := filepath.Join(mirror, "registry."+registry, "terraformproviderheat", "heat", "0.1.0", runtime.GOOS+"_"+runtime.GOARCH)
		acctest.Must(t, os.MkdirAll(dir, 0o700))
		acctest.Must(t, os.Symlink(acctest.Binary(t, "terraform-provider-heat"), filepath.Join(dir, "terraform-provider-heat")))
	}
	settings := filepath.Join(mirror, "cli.tfrc")
	acctest.Must(t, os.WriteFile(settings, fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror { path = %q }\n}\n", mirror), 0o600))
	return settings
}

func TestAccPipelineExample(t *testing.T) {
	t.Parallel()
	lab := acctest.NewFaultLab(t, "web-1")
	database := acctest.StartPostgres(t)
	env := append(lab.Project.Env(), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir(), "TMPDIR="+os.TempDir(), "CHECKPOINT_DISABLE=1",
		"TF_CLI_CONFIG_FILE="+mirrorSettings(t), "PG_CONN_STR="+database, "TERRAFORM="+acctest.CLI(t), "POLL=1", "QUIET=2")
	start := func(dir string, words ...string) *acctest.Process {
		command := exec.Command(words[0], words[1:]...)
		command.Dir, command.Env = dir, env
		return acctest.StartProcess(t, command)
	}
	run := func(dir string, words ...string) string {
		t.Helper()
		printed, code := start(dir, words...).Wait()
		if code != 0 {
			t.Fatal(printed)
		}
		return printed
	}

	origin, hold := t.TempDir(), filepath.Join(t.TempDir(), "hold")
	acctest.Must(t, os.CopyFS(origin, os.DirFS(filepath.Join(releasetest.Root(t), "examples", "pipeline"))))
	script := fmt.Sprintf("#!/bin/sh\necho \"$deploy_action $message\" >>'%s'\nwhile [ -e '%s' ]; do sleep 0.1; done\n", lab.Ledger, hold)
	acctest.Must(t, os.WriteFile(filepath.Join(origin, "site.sh"), []byte(script), 0o600))
	run(origin, "git", "init", "--initial-branch=main")
	commit := func(message string) (revision string) {
		acctest.Must(t, os.WriteFile(filepath.Join(origin, "terraform.tfvars"), fmt.Appendf(nil, "message = %q\n", message), 0o600))
		run(origin, "git", "add", ".")
		run(origin, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", message)
		return strings.TrimSpace(run(origin, "git", "rev-parse", "HEAD"))
	}
	var runners []*acctest.Process
	var clone string
	startRunner := func(interval int) *acctest.Process {
		clone = t.TempDir()
		run(clone, "git", "clone", origin, ".")
		runner := start(clone, "env", fmt.Sprint("INTERVAL=", interval), "./reconcile.sh", "watch")
		runners = append(runners, runner)
		t.Cleanup(func() {
			if t.Failed() {
				t.Logf("a runner printed:\n%s", runner.Output())
			}
		})
		return runner
	}
	said := func(phrase string) (times int) {
		for _, runner := range runners {
			times += strings.Count(runner.Output(), "reconcile: "+phrase)
		}
		return times
	}
	await := func(phrase string, times int) {
		t.Helper()
		acctest.Eventually(t, "the runners say "+phrase, func() bool { return said(phrase) >= times || said("failed") > 0 })
		if said("failed") > 0 {
			t.Fatal("a runner failed")
		}
	}

	// The first runner is killed in the middle of a run, while the second is kept out by its lock.
	first := commit("one")
	acctest.Must(t, os.WriteFile(hold, nil, 0o600))
	doomed := startRunner(3600)
	lab.AwaitRun("CREATE one")
	heir := startRunner(3600)
	await("another runner is at work", 1)
	acctest.Lacks(t, heir.Output(), "Creating...")
	doomed.Kill()
	acctest.Must(t, os.Remove(hold))
	await("applied "+first, 1)
	lab.ExpectRuns("CREATE one")
	configs := lab.Holdings().Configs // the dead runner's own is left, unless Terraform had saved state by then
	lab.ExpectHoldings(acctest.Holdings{Configs: configs, Derived: 1, Deployments: 1, Containers: 1, Names: 1})

	// Two live runners and three commits make one apply. Neither timer is due for an hour.
	run(origin, "cp", filepath.Join(clone, ".terraform.lock.hcl"), ".") // committed after a runner's init has written its own
	startRunner(3600)
	commit("two")
	commit("three")
	last := commit("four")
	await("applied "+last, 1)
	await("nothing to do at "+last, 1)
	if lab.ExpectRuns("CREATE one", "UPDATE four"); said("applied") != 2 {
		t.Fatalf("there were %d applies, want 2", said("applied"))
	}

	// With no commit at all, a timer brings back what has vanished.
	for _, runner := range runners {
		runner.Kill()
	}
	startRunner(1)
	await("nothing to do at "+last, 2)
	deployments, err := lab.Project.Heat.ListDeployments(context.Background(), "")
	acctest.Must(t, err)
	acctest.Must(t, lab.Project.Heat.DeleteDeployment(context.Background(), deployments[0].ID))
	await("applied "+last, 2)
	lab.ExpectRuns("CREATE one", "UPDATE four", "CREATE four")
	lab.ExpectHoldings(acctest.Holdings{Configs: configs, Derived: 1, Deployments: 1, Containers: 1, Names: 1})

	// A CI job ends, and fails if a run does, even with words that Terraform has for its own lock.
	runners[len(runners)-1].Kill()
	job := t.TempDir()
	run(job, "git", "clone", origin, ".")
	acctest.Must(t, os.WriteFile(filepath.Join(origin, "site.sh"), []byte("#!/bin/sh\necho Error: dpkg is already locked >&2; exit 1\n"), 0o600))
	fifth := commit("five")
	printed, code := start(job, "env", "QUIET=0", "HEAT_REASON=https://ci.example.com/5", "./reconcile.sh", "once").Wait()
	if acctest.Contains(t, printed, "Error: dpkg is already locked"); code != 1 {
		t.Fatalf("the job exited with %d, want 1", code)
	}
	acctest.Contains(t, lab.Project.Heatctl().Run(0, "history", "--limit", "1").Stdout, "failed (1)", "https://ci.example.com/5 commit "+fifth)

	// A pull request's job plans with credentials that can change neither the cloud nor the state.
	run(job, "psql", database, "-c", "CREATE USER planner; GRANT USAGE ON SCHEMA terraform_remote_state TO planner; GRANT SELECT ON terraform_remote_state.states TO planner")
	request := t.TempDir()
	run(request, "git", "clone", origin, ".")
	env = slices.Concat(env, lab.Project.As("reader").Env(), []string{"PG_CONN_STR=" + strings.Replace(database, "terraform@", "planner@", 1)})
	acctest.Contains(t, run(request, "./plan.sh", "-var", "message=six"), `"five" -> "six"`, "0 to add, 1 to change, 0 to destroy")
}
