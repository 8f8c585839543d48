package acctest

import (
	"context"
	"net/http"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Holdings counts what a project holds. Derived counts the configs that deployments make. The container that nodes share
// is not among Containers; Names counts its entries for nodes' names.
type Holdings struct{ Configs, Derived, Deployments, Containers, Names, Stacks, Policies int }

// Holdings counts what the project holds now.
func (l *FaultLab) Holdings() (h Holdings) {
	l.T.Helper()
	ctx := context.Background()
	configs, err := l.Project.Heat.ListConfigs(ctx)
	Must(l.T, err)
	for _, summary := range configs {
		config, err := l.Project.Heat.GetConfig(ctx, summary.ID)
		if Must(l.T, err); config.InputText(wire.InputServerID) == "" {
			h.Configs++
		} else {
			h.Derived++
		}
	}
	deployments, err := l.Project.Heat.ListDeployments(ctx, "")
	Must(l.T, err)
	h.Deployments = len(deployments)
	for _, container := range l.Project.SwiftNames("", "") {
		names, err := l.Project.Objects.List(ctx, container, "node-")
		Must(l.T, store.IgnoreNotFound(err)) // the account's listing can lag
		if container == l.Project.Store() {
			h.Names = len(names)
		} else if err == nil {
			h.Containers++
		}
	}
	for stack, err := range l.Project.Heat.ListStacks(ctx, heat.StackFilter{}) {
		if Must(l.T, err); stack.Status != "DELETE_COMPLETE" { // Heat lists such a stack for a moment longer
			h.Stacks++
		}
	}
	if Has(Senlin) {
		h.Policies = len(l.Project.Policies())
	}
	return h
}

// ExpectHoldings fails unless the project holds exactly this much.
func (l *FaultLab) ExpectHoldings(want Holdings) {
	l.T.Helper()
	if got := l.Holdings(); got != want {
		l.T.Fatalf("project %s holds %+v, want %+v", l.Project.Name, got, want)
	}
}

// AllInHeat returns the JSON of the project's configs and deployments, to search for what must not be there.
func (l *FaultLab) AllInHeat() (all string) {
	get := func(path ...string) string {
		return string(l.Project.Do(openstack.Orchestration, openstack.Request{Method: http.MethodGet, Path: path}).Body)
	}
	configs, err := l.Project.Heat.ListConfigs(context.Background())
	Must(l.T, err)
	for _, config := range configs {
		all += get("software_configs", config.ID)
	}
	return all + get("software_deployments")
}
