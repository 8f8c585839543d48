package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Create does a group's first rollout, or resumes one that did not finish. Unless the report is Complete, the
// members stay marked as unsaved, and the caller saves nothing. An error means that nothing was changed.
func Create(ctx context.Context, deployer *deploy.Deployer, group Group) (*Report, error) {
	all, err := listMembers(ctx, deployer)
	if err != nil {
		return nil, err
	}
	group.unsaved = true
	var existing []*deploy.Deployment
	if group.ID, existing, err = inherit(deployer, group, all); err != nil {
		return nil, err
	}
	report, err := roll(ctx, deployer, group, existing)
	if err == nil && report.Complete() {
		markSaved(ctx, deployer, report)
	}
	return report, err
}

// inherit returns a new group's id and the deployments that it takes over. An unfinished rollout with the group's
// name and one of its servers is resumed whole, so that servers which have left the configuration since are cleaned up.
func inherit(deployer *deploy.Deployer, group Group, all []*deploy.Deployment) (id string, inherited []*deploy.Deployment, err error) {
	servers := map[string]bool{}
	for _, target := range group.Targets {
		servers[target.ServerID] = true
	}
	collides := func(other *deploy.Deployment) bool { return other.Name == group.Spec.Name && servers[other.ServerID] }
	id = uuid.NewString()
	if i := slices.IndexFunc(all, func(other *deploy.Deployment) bool {
		return collides(other) && other.Group.Unsaved && deployer.MayTakeOver(other, *other.Group)
	}); i >= 0 {
		id = all[i].Group.ID
	}
	for _, other := range all {
		if !collides(other) && other.Group.ID != id {
			continue
		}
		if !deployer.MayTakeOver(other, deploy.Membership{ID: id}) {
			return "", nil, &openstack.ExistsError{Kind: "deployment group", Name: other.Name, ID: other.Group.ID, Owner: other.Owner}
		}
		inherited = append(inherited, other)
	}
	return id, inherited, nil
}

// markSaved ends the first rollout. A member that keeps its mark is left for the next apply, as the group is good.
func markSaved(ctx context.Context, deployer *deploy.Deployer, report *Report) {
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
	defer cancel()
	_ = forEach(ctx, len(report.Members), func(ctx context.Context, i int) error {
		member := &report.Members[i]
		if member.Deployment == nil || member.Deployment.Group.ID != report.Group.ID {
			return nil
		}
		arguments := member.Deployment.Arguments
		arguments.Group = &deploy.Membership{ID: report.Group.ID, Label: member.Label}
		if err := deployer.Amend(ctx, member.Deployment.Ref(), arguments); err != nil {
			member.Remaining, member.Warning = RemainingOutdated, "Heat's record could not be completed, so the next apply does that: "+err.Error()
		}
		return nil
	})
}

// Update rolls out what is due, and removes the members whose servers have left. previous is the group's targets
// in state. An error means that nothing was changed.
func Update(ctx context.Context, deployer *deploy.Deployer, group Group, previous []Target) (*Report, error) {
	all, err := listMembers(ctx, deployer)
	if err != nil {
		return nil, err
	}
	own := slices.DeleteFunc(all, func(other *deploy.Deployment) bool { return other.Group.ID != group.ID })
	report, err := roll(ctx, deployer, group, own)
	if err != nil {
		return nil, err
	}
	known := map[string]bool{}
	for _, member := range report.Members {
		known[member.ServerID] = true
	}
	for _, target := range previous {
		if !known[target.ServerID] && target.DeploymentID != "" && deployer.ListsDelete(ctx, group.Spec.Arguments) {
			report.Members = append(report.Members, Member{Target: target, Leaving: true, Outcome: Succeeded, Warning: fmt.Sprintf(
				"DELETE did not run, because its node (%s) is gone. Terraform destroys a removed machine and its node first, "+
					"unless the machine has create_before_destroy.", target.ServerID)})
		}
	}
	return report, nil
}

// Delete removes all of a group's members, at its pace.
func Delete(ctx context.Context, deployer *deploy.Deployer, group Group) (*Report, error) {
	group.Targets = nil
	return Update(ctx, deployer, group, nil)
}

func listMembers(ctx context.Context, deployer *deploy.Deployer) ([]*deploy.Deployment, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
	defer cancel()
	return deployer.Members(ctx)
}
