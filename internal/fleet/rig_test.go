package fleet_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// shop is a load balancer, some servers, and Terraform's state of their group. Use it inside synctest.Test.
type shop struct {
	*deploymenttest.Project
	t        *testing.T
	balancer *deploymenttest.Machine
	labels   []string
	machines map[string]*deploymenttest.Machine
	// state is nil until a first rollout has been saved.
	state *fleet.Group

	mutex sync.Mutex
	// failing has the events that end with an exit code of 3.
	failing map[string]bool
	events  []string
	// drained and broken are by label, and version has what each server was last given.
	drained, broken map[string]bool
	version         map[string]string
	// mostDrained is the most healthy servers that were ever out of service together.
	mostDrained int
	// labelHasPassed means that a leaving server's label is another's now, and so may be in service during DELETE.
	labelHasPassed bool
	// withoutSteps leaves before_each and after_each out of a release.
	withoutSteps bool
	// observe, if set, is called with each run and step.
	observe func(deploymenttest.Run)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newShop(t *testing.T, labels ...string) *shop {
	s := &shop{
		Project: deploymenttest.NewProject(), t: t, labels: labels, machines: map[string]*deploymenttest.Machine{},
		failing: map[string]bool{}, drained: map[string]bool{}, broken: map[string]bool{}, version: map[string]string{},
	}
	s.balancer = s.StartMachine(t, "balancer", s.execute)
	for _, label := range labels {
		s.machines[label] = s.StartMachine(t, label, s.execute)
	}
	return s
}

// execute notes a run as "drain a", "enable a", or for instance "a UPDATE 2".
func (s *shop) execute(run deploymenttest.Run) (exitCode int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.observe != nil {
		s.observe(run)
	}
	label, version, script := run.InputText(deployment.InputLabel), run.InputText("version"), wire.Text(run.Config.Config)
	action := run.InputText(wire.InputAction)
	if run.InputText(deployment.InputRollback) == "true" {
		action = "ROLLBACK"
	}
	event := fmt.Sprintf("%s %s %s", label, action, version)
	for _, step := range []string{"drain", "enable"} {
		if strings.HasSuffix(script, step) {
			event = step + " " + label
		}
	}
	fails := s.failing[event]
	if len(run.Secrets) > 0 {
		event += " with secrets"
	}
	s.events = append(s.events, event)

	switch {
	case !run.Delivery.OneOff:
		successorServes := s.labelHasPassed && action == wire.ActionDelete
		if !s.drained[label] && !successorServes && !s.withoutSteps || run.File != version {
			s.t.Errorf("%s: drained is %t, and its file says %q", event, s.drained[label], run.File)
		}
		s.version[label], s.broken[label] = version, fails
	case fails:
	case strings.HasPrefix(event, "drain"):
		s.drained[label] = true
	case s.broken[label]:
		s.t.Errorf("%s, which is broken", event)
	default:
		s.drained[label] = false
	}
	s.countDrained()
	if fails {
		return 3
	}
	return 0
}

func (s *shop) countDrained() {
	count := 0
	for label, drained := range s.drained {
		if drained && !s.broken[label] {
			count++
		}
	}
	s.mostDrained = max(s.mostDrained, count)
}

// fail makes just these events fail from now on.
func (s *shop) fail(events ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	clear(s.failing)
	for _, event := range events {
		s.failing[event] = true
	}
}

// ran returns what has happened since it was last called.
func (s *shop) ran() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	events := s.events
	s.events = nil
	return events
}

// release is the group on all servers, one at a time, with an input and one file that both say the version.
func (s *shop) release(version string) fleet.Group {
	specs, err := fileset.Parse(map[string]any{"/etc/shop": map[string]any{"content": version}})
	must(s.t, err)
	files, err := fileset.Scan(s.t.Context(), specs)
	must(s.t, err)
	spec := deployment.Spec{Inline: &deployment.Inline{Script: "true", Extras: wire.Extras{Files: files.Digest}, Files: files}, Wait: true, RollBack: true}
	spec.Arguments = deployment.Arguments{
		Name: "shop", InlineDigest: spec.Inline.Digest(), Actions: []string{"CREATE", "DELETE", "UPDATE"}, InputValues: map[string]any{"version": version},
	}
	group := fleet.Group{
		Spec: spec, Pace: fleet.Pace{BatchSize: 1}, RunTimeout: time.Minute, DeleteTimeout: time.Minute,
		BeforeEach: &fleet.Step{Name: "before_each", Script: "drain", ServerID: s.balancer.Node.ID},
		AfterEach:  &fleet.Step{Name: "after_each", Script: "enable", ServerID: s.balancer.Node.ID},
	}
	if s.withoutSteps {
		group.BeforeEach, group.AfterEach = nil, nil
	}
	for _, label := range s.labels {
		group.Targets = append(group.Targets, fleet.Target{Label: label, ServerID: s.machines[label].Node.ID})
	}
	return group
}

// plan refreshes the group in state, and marks the targets on which it expects nothing to run. It returns what remains, by label.
func (s *shop) plan(c *deploymenttest.Process, group *fleet.Group) (remaining map[string]fleet.Remaining, err error) {
	members, err := fleet.Read(s.t.Context(), c.Deployer, *s.state)
	standings := map[string]fleet.Standing{}
	remaining = map[string]fleet.Remaining{}
	for _, member := range members {
		if member.Remaining != "" {
			remaining[member.Label] = member.Remaining
		}
		if member.Deployment != nil {
			standings[member.Label] = fleet.Standing{Status: member.Deployment.Status, Remaining: member.Remaining}
		}
	}
	group.ID = s.state.ID
	for i, forecast := range group.Foresee(*s.state, standings, func(string) deployment.Unknown { return deployment.Unknown{} }) {
		group.Targets[i].Unaffected = !forecast.MayRun
	}
	return remaining, err
}

// apply does as Terraform does. A process that is killed saves no state.
func (s *shop) apply(c *deploymenttest.Process, group fleet.Group) (report *fleet.Report, err error) {
	ctx, cancel := context.WithCancel(s.t.Context())
	defer cancel()
	go func() { // it stops waiting once it is killed, so that the next apply finds its runs in flight
		for !c.Killed() && ctx.Err() == nil {
			_ = openstack.Sleep(ctx, 100*time.Millisecond)
		}
		cancel()
	}()
	if s.state == nil {
		report, err = fleet.Create(ctx, c.Deployer, group)
	} else {
		if _, err := s.plan(c, &group); err != nil {
			return nil, err
		}
		group.CompareWith(*s.state)
		report, err = fleet.Update(ctx, c.Deployer, group, s.state.Targets)
	}
	if err == nil && !c.Killed() && (s.state != nil || report.Complete()) {
		group.ID = report.Group.ID
		s.state = &group
	}
	return report, err
}

// expect applies a group, and wants just these events, in this order.
func (s *shop) expect(group fleet.Group, events string) *fleet.Report {
	s.t.Helper()
	report, err := s.apply(s.NewProcess(deploymenttest.Never), group)
	must(s.t, err)
	if got := strings.Join(s.ran(), ", "); got != events {
		s.t.Fatalf("ran %q,\nwant %q\n%s", got, events, report.Failures(error.Error))
	}
	return report
}

// expectRemaining wants the next refresh to say this.
func (s *shop) expectRemaining(want string) {
	s.t.Helper()
	remaining, err := s.plan(s.NewProcess(deploymenttest.Never), &fleet.Group{})
	must(s.t, err)
	if got := fmt.Sprint(remaining); got != "map["+want+"]" {
		s.t.Fatalf("remaining is %s, want %s", got, want)
	}
}

// turnsOf spells out runs such as "a UPDATE 2", each between its steps.
func turnsOf(runs ...string) string {
	var events []string
	for _, run := range runs {
		label, _, _ := strings.Cut(run, " ")
		events = append(events, "drain "+label, run, "enable "+label)
	}
	return strings.Join(events, ", ")
}
