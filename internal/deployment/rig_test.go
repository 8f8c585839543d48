package deployment_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// project has one node, and Terraform's state of one deployment. Use it inside synctest.Test.
type project struct {
	*deploymenttest.Project
	t       *testing.T
	machine *deploymenttest.Machine
	state   *deployment.Deployment
	// lastError is that of the latest expectApply.
	lastError error

	mutex  sync.Mutex
	events []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newProject(t *testing.T) *project {
	p := &project{Project: deploymenttest.NewProject(), t: t}
	p.machine = p.StartMachine(t, "web", p.execute)
	return p
}

func (p *project) newProcess() *deploymenttest.Process { return p.NewProcess(deploymenttest.Never) }

// execute notes a run. The version "bad" fails, "slow" outlasts the timeout, and "frail" fails in a rollback.
func (p *project) execute(run deploymenttest.Run) (exitCode int) {
	version := run.InputText("version")
	action := run.InputText(wire.InputAction)
	if run.InputText(deployment.InputRollback) == "true" {
		action = "ROLLBACK"
	}
	event := action + " " + version
	if run.File != version {
		event += " without its file"
	}
	if len(run.Secrets) > 0 {
		event += " with " + string(wire.Encode(run.Secrets))
	}
	p.note(event)
	if version == "slow" {
		time.Sleep(90 * time.Second)
	}
	if version == "bad" || version == "frail" && action == "ROLLBACK" {
		return 3
	}
	return 0
}

func (p *project) note(event string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.events = append(p.events, event)
}

// ran returns what has happened since it was last called.
func (p *project) ran() string {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	text := strings.Join(p.events, " ")
	p.events = nil
	return text
}

// release is a deployment whose input and one file both say the version.
func (p *project) release(version string, actions ...string) deployment.Spec {
	specs, err := fileset.Parse(map[string]any{"/etc/shop": map[string]any{"content": version}})
	must(p.t, err)
	files, err := fileset.Scan(p.t.Context(), specs)
	must(p.t, err)
	spec := deployment.Spec{Inline: &deployment.Inline{Script: "true", Extras: wire.Extras{Files: files.Digest}, Files: files}, Wait: true, Timeout: time.Minute}
	spec.Arguments = deployment.Arguments{
		Name: "shop", ServerID: p.machine.Node.ID, InlineDigest: spec.Inline.Digest(), Actions: actions, InputValues: map[string]any{"version": version},
	}
	return spec
}

func (p *project) ref() deployment.Ref {
	return deployment.Ref{ID: p.state.ID, ServerID: p.state.ServerID, Claim: p.state.Claim, InState: true}
}

// plan refreshes the state, and reports whether an apply has anything to do.
func (p *project) plan(c *deploymenttest.Process, spec deployment.Spec) (changes bool, err error) {
	if p.state == nil {
		return true, nil
	}
	refreshed, err := c.Deployer.Read(p.t.Context(), p.ref())
	if errors.Is(err, deployment.ErrGone) {
		p.state = nil
		return true, nil
	}
	if err != nil {
		return false, err
	}
	diff := deployment.Diff(deployment.Current{Arguments: refreshed.Arguments}, deployment.Desired{Arguments: spec.Arguments})
	step := deployment.Decide(deployment.FromState(refreshed.Status, refreshed.Due), diff.Wanted(spec.Actions, true))
	return diff.Edited || step.Kind != deployment.Nothing, nil
}

// apply does as Terraform does. A process that is killed saves no state.
func (p *project) apply(c *deploymenttest.Process, spec deployment.Spec) error {
	changes, err := p.plan(c, spec)
	if err != nil || !changes {
		return err
	}
	var deployed *deployment.Deployment
	if p.state == nil {
		deployed, err = c.Deployer.Create(p.t.Context(), spec)
	} else {
		spec.LikelyToRun = true
		deployed, err = c.Deployer.Update(p.t.Context(), p.ref(), spec)
	}
	if deployed != nil && !c.Killed() {
		p.state = deployed
	}
	return err
}

func (p *project) destroy(c *deploymenttest.Process) error {
	if _, err := p.plan(c, deployment.Spec{}); err != nil || p.state == nil {
		return err
	}
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Minute)
	defer cancel()
	removed, err := c.Deployer.Delete(ctx, p.ref(), deployment.Removal{})
	if removed.Warning != "" {
		p.t.Errorf("the destroy warned: %s", removed.Warning)
	}
	if err == nil && !c.Killed() {
		p.state = nil
	}
	return err
}
