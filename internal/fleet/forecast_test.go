package fleet

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestWhatAPlanExpectsOnAServer(t *testing.T) {
	settled := Standing{Status: heat.DeploymentComplete}
	drifted := Standing{Status: heat.DeploymentComplete, Remaining: RemainingDrifted, Drifted: true}
	onlyReported := Standing{Status: heat.DeploymentComplete, Drifted: true}
	type expected struct{ edited, mayRun, repairs, keepsDrift bool }
	unchanged := func(*Group) {}
	for name, c := range map[string]struct {
		standing Standing
		change   func(*Group)
		want     expected
	}{
		"nothing":                 {settled, unchanged, expected{}},
		"a new label":             {settled, func(g *Group) { g.Targets[0].Label = "www" }, expected{edited: true}},
		"other actions":           {settled, func(g *Group) { g.Spec.Actions = []string{"CREATE"} }, expected{edited: true}},
		"another config":          {settled, func(g *Group) { g.Spec.ConfigID = "new" }, expected{edited: true, mayRun: true}},
		"another server":          {drifted, func(g *Group) { g.Targets[0].ServerID = "new" }, expected{edited: true, mayRun: true}},
		"another instance":        {drifted, func(g *Group) { g.Targets[0].InstanceID = "i-2" }, expected{edited: true, mayRun: true}},
		"no more instance":        {settled, func(g *Group) { g.Targets[0].InstanceID = "" }, expected{edited: true, mayRun: true}},
		"outdated":                {Standing{Status: heat.DeploymentComplete, Remaining: RemainingOutdated}, unchanged, expected{mayRun: true}},
		"drift":                   {drifted, unchanged, expected{mayRun: true, repairs: true}},
		"drift, UPDATE taken":     {drifted, func(g *Group) { g.Spec.Actions = []string{"CREATE"} }, expected{edited: true, mayRun: true}},
		"drift, only reported":    {onlyReported, unchanged, expected{keepsDrift: true}},
		"drift, UPDATE put in":    {onlyReported, func(g *Group) { g.Spec.Actions = []string{"UPDATE"} }, expected{edited: true, mayRun: true}},
		"pending, not awaited":    {Standing{Status: heat.DeploymentInProgress}, unchanged, expected{}},
		"pending, now waited for": {Standing{Status: heat.DeploymentInProgress}, func(g *Group) { g.Spec.Wait = true }, expected{mayRun: true}},
	} {
		group := func() Group {
			return Group{Spec: deployment.Spec{Arguments: deployment.Arguments{ConfigID: "old"}}, Targets: []Target{{Label: "web", ServerID: "a", InstanceID: "i-1"}}}
		}
		planned := group()
		c.change(&planned)
		forecast := planned.Foresee(group(), map[string]Standing{"web": c.standing}, func(string) deployment.Unknown { return deployment.Unknown{} })[0]
		got := expected{forecast.Edited, forecast.MayRun, forecast.Due == deployment.DueDrifted, forecast.KeepsDrift}
		if got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestDriftIsDueOnlyUnderTheGroupsOwnActions(t *testing.T) {
	target := Target{Label: "web", ServerID: "a"}
	var group Group
	deployed := &deployment.Deployment{Arguments: group.SpecFor(target).Arguments, Status: heat.DeploymentComplete, Due: deployment.DueDrifted}
	member := Member{Target: target, Deployment: deployed}
	if got := group.remainingAtRefresh(member); got != RemainingDrifted {
		t.Errorf("with the same actions: %q", got)
	}
	group.Spec.Actions = []string{"CREATE"}
	if got := group.remainingAtRefresh(member); got != RemainingOutdated {
		t.Errorf("with other actions: %q", got)
	}
}
