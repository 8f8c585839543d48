package deployment_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/memstore"
)

var everyAction = []string{"CREATE", "DELETE", "UPDATE"}

// command is an apply of one version, or with none a destroy.
type command struct {
	version string
	actions []string
}

func (p *project) do(c *deploymenttest.Process, what command) error {
	if what.version == "" {
		return p.destroy(c)
	}
	return p.apply(c, p.release(what.version, what.actions...))
}

// Each case runs one command, kills the second at each of its writes in turn, and then runs the third and a destroy.
func TestAnApplyThatIsKilledAtAnyWriteKeepsThePromises(t *testing.T) {
	destroy, v1, v2, v3 := command{}, command{"1", everyAction}, command{"2", everyAction}, command{"3", everyAction}
	noUpdate := []string{"CREATE", "DELETE"}
	for name, c := range map[string]struct {
		first, killed, next command
		// runs are the histories that the machine may have.
		runs []string
	}{
		"create, again":            {destroy, v1, v1, []string{"CREATE 1 DELETE 1"}},
		"create, then another":     {destroy, v1, v2, []string{"CREATE 2 DELETE 2", "CREATE 1 UPDATE 2 DELETE 2"}},
		"update, again":            {v1, v2, v2, []string{"CREATE 1 UPDATE 2 DELETE 2"}},
		"update, then another":     {v1, v2, v3, []string{"CREATE 1 UPDATE 3 DELETE 3", "CREATE 1 UPDATE 2 UPDATE 3 DELETE 3"}},
		"update, then back":        {v1, v2, v1, []string{"CREATE 1 DELETE 1", "CREATE 1 UPDATE 1 DELETE 1", "CREATE 1 UPDATE 2 UPDATE 1 DELETE 1"}},
		"update, then destroy":     {v1, v2, destroy, []string{"CREATE 1 DELETE 1", "CREATE 1 DELETE 2", "CREATE 1 UPDATE 2 DELETE 2"}},
		"skipped update, again":    {command{"1", noUpdate}, command{"2", noUpdate}, command{"2", noUpdate}, []string{"CREATE 1 DELETE 2"}},
		"skipped update, and back": {command{"1", noUpdate}, command{"2", noUpdate}, command{"1", noUpdate}, []string{"CREATE 1 DELETE 1"}},
		"DELETE added, again":      {command{"1", []string{"CREATE"}}, v1, v1, []string{"CREATE 1 DELETE 1"}},
		"DELETE added, and back":   {command{"1", []string{"CREATE"}}, v1, command{"1", []string{"CREATE"}}, []string{"CREATE 1"}},
		"destroy, again":           {v1, destroy, destroy, []string{"CREATE 1 DELETE 1"}},
		"destroy, then apply":      {v1, destroy, v1, []string{"CREATE 1 DELETE 1", "CREATE 1 CREATE 1 DELETE 1", "CREATE 1 DELETE 1 CREATE 1 DELETE 1"}},
	} {
		for _, machineIsUp := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s, machine up %t", name, machineIsUp), func(t *testing.T) {
				for writes, killed := 0, true; killed; writes += deploymenttest.KillStep {
					synctest.Test(t, func(t *testing.T) {
						t.Cleanup(func() {
							if t.Failed() {
								t.Logf("that was after %d writes", writes)
							}
						})
						p := newProject(t)
						must(t, p.do(p.newProcess(), c.first))
						killed = p.killThenGoOn(c.killed, writes, machineIsUp, c.next)
						must(t, p.destroy(p.newProcess()))
						ran := p.ran()
						if !slices.Contains(c.runs, ran) {
							t.Errorf("the machine ran %s", ran)
						}
						p.expectNothingLeft()
					})
				}
			})
		}
	}
}

// killThenGoOn reports whether the command made enough writes to be killed. A machine that is down comes up a little later.
func (p *project) killThenGoOn(doomed command, writes int, machineIsUp bool, next command) (killed bool) {
	t := p.t
	p.machine.Down.Store(!machineIsUp)
	time.AfterFunc(5*time.Second, func() { p.machine.Down.Store(false) })
	victim := p.NewProcess(writes)
	err := p.do(victim, doomed)
	if !victim.Killed() {
		must(t, err)
	}
	time.Sleep(time.Second)
	must(t, p.do(p.newProcess(), next))
	if next.version != "" {
		p.expectSettled(p.release(next.version, next.actions...))
	}
	time.Sleep(6 * time.Second) // for a run that should have been withdrawn
	return victim.Killed()
}

// expectSettled wants one deployment, which is in state, and a plan that is empty and writes nothing.
func (p *project) expectSettled(spec deployment.Spec) {
	t := p.t
	rows, err := p.Heat.ListDeployments(t.Context(), "")
	must(t, err)
	if len(rows) != 1 || rows[0].ID != p.state.ID || rows[0].Status != heat.DeploymentComplete {
		t.Fatalf("Heat has %+v", rows)
	}
	reader := p.NewProcess(0)
	changes, err := p.plan(reader, spec)
	if changes || err != nil || reader.Killed() {
		t.Fatalf("a second plan has changes: %t, writes: %t (%v)", changes, reader.Killed(), err)
	}
}

// expectNothingLeft wants no deployment and no file, and no config or object once the node has gone too.
func (p *project) expectNothingLeft() {
	t := p.t
	rows, err := p.Heat.ListDeployments(t.Context(), "")
	must(t, err)
	files := slices.DeleteFunc(p.Store.Paths(), func(path string) bool { return !strings.Contains(path, "/files") })
	if len(rows) > 0 || len(files) > 0 {
		t.Errorf("the destroy left %d deployments, and %q", len(rows), files)
	}
	must(t, p.newProcess().Nodes.Delete(t.Context(), p.machine.Node.ID, p.machine.Node.Name, p.machine.Node.Claim))
	configs, err := p.Heat.UnusedConfigs(t.Context())
	must(t, err)
	if len(configs) > 0 || !slices.Equal(p.Store.Paths(), []string{memstore.Shared + "/"}) {
		t.Errorf("the node's destroy left %d configs, and %q", len(configs), p.Store.Paths())
	}
}

// The clock here is not the machine's: only the calls to Heat make it move by as much as a second.
func TestAChangeWaitsForFourCallsToHeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProject(t)
		for _, version := range []string{"1", "2"} {
			must(t, p.apply(p.newProcess(), p.release(version, everyAction...)))
		}
		slow := p.newProcess()
		slow.Delay = 5 * time.Second
		began := time.Now()
		must(t, p.apply(slow, p.release("3", everyAction...)))
		calls := int(time.Since(began) / slow.Delay)
		ran := p.ran()
		if calls != 4 || ran != "CREATE 1 UPDATE 2 UPDATE 3" {
			t.Errorf("%d calls in a row, and the machine ran %s", calls, ran)
		}
	})
}
