package fleet

import (
	"context"
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Create does a group's first rollout, or resumes one that did not finish. Unless the report is Complete, the
// members stay unsaved, and the caller saves nothing. An error means that nothing was changed.
func Create(ctx context.Context, deployer *deployment.Deployer, group Group) (*Report, error) {
	all, err := listMembers(ctx, deployer, "")
	if err != nil {
		return nil, err
	}
	inherited, err := inherit(group, all, deployer.MayTakeOver)
	if err != nil {
		return nil, err
	}
	group.ID, group.unsaved = inherited.id, true
	report, err := roll(ctx, deployer, group, inherited.taken)
	if err != nil {
		return nil, err
	}
	report.Unlisted = inherited.unlisted
	for i, member := range report.Members {
		if member.Deployment != nil && member.Deployment.Group.ID != group.ID {
			report.Members[i].Deployment = nil // state must not remember what the group failed to take over
		}
	}
	if report.Complete() {
		setSaved(ctx, deployer, report)
	}
	return report, nil
}

// setSaved ends the first rollout. A member that stays unsaved is left for the next apply, as the group is good.
func setSaved(ctx context.Context, deployer *deployment.Deployer, report *Report) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	_ = forEach(ctx, len(report.Members), func(ctx context.Context, i int) error {
		member := &report.Members[i]
		if member.Deployment == nil {
			return nil
		}
		arguments := member.Deployment.Arguments
		arguments.Group = &deployment.Membership{ID: report.Group.ID, Label: member.Label}
		if err := deployer.Amend(ctx, member.Deployment.Ref(), arguments); err != nil {
			member.Remaining, member.Warning = RemainingOutdated, "Heat's record could not be completed, so the next apply does that: "+err.Error()
		}
		return nil
	})
}

// Update rolls out what is due, and removes the members whose servers have left. previous is the group's targets
// in state. An error means that nothing was changed.
func Update(ctx context.Context, deployer *deployment.Deployer, group Group, previous []Target) (*Report, error) {
	own, err := listMembers(ctx, deployer, group.ID)
	if err != nil {
		return nil, err
	}
	lost, err := lostTargets(ctx, deployer, group, previous, own)
	if err != nil {
		return nil, err
	}
	report, err := roll(ctx, deployer, group, own)
	if err != nil {
		return nil, err
	}
	for _, target := range lost {
		if deployer.ListsDelete(ctx, group.Spec.Arguments) {
			report.Members = append(report.Members, Member{Target: target, Leaving: true, Outcome: Succeeded, Warning: fmt.Sprintf(
				"DELETE did not run, because its node (%s) is gone. Terraform destroys a removed machine and its node first, "+
					"unless the machine has create_before_destroy.", target.ServerID)})
		}
	}
	return report, nil
}

// lostTargets returns the servers that have left the group and whose deployments have vanished. It refuses a group
// that still lists a server whose deployment something else has taken over.
func lostTargets(ctx context.Context, deployer *deployment.Deployer, group Group, previous []Target, own []*deployment.Deployment) (lost []Target, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	has, wants := map[string]bool{}, map[string]bool{}
	for _, deployed := range own {
		has[deployed.ServerID] = true
	}
	for _, target := range group.Targets {
		wants[target.ServerID] = true
	}
	var taken []string
	for _, target := range previous {
		if has[target.ServerID] || target.DeploymentID == "" {
			continue
		}
		switch other, err := readIfThere(ctx, deployer, target.ref()); {
		case err != nil:
			return nil, err
		case other != nil && wants[target.ServerID]:
			taken = append(taken, target.Label)
		case other == nil && !wants[target.ServerID]:
			lost = append(lost, target)
		}
	}
	if len(taken) > 0 {
		return nil, fmt.Errorf("nothing was run, because of the deployment on %s: %w. %s", strings.Join(taken, ", "), openstack.ErrClaimed, TakenOverAdvice)
	}
	return lost, nil
}

// TakenOverAdvice says what to do about a member that has been taken over.
const TakenOverAdvice = "Check that no two resources share the name, and no two states the owner. To leave such a server to the other, take it out of servers. " +
	"To claim it back, remove the group with `terraform state rm` and apply."

// Delete removes all of a group's members, at its pace.
func Delete(ctx context.Context, deployer *deployment.Deployer, group Group) (*Report, error) {
	group.Targets = nil
	return Update(ctx, deployer, group, nil)
}

func listMembers(ctx context.Context, deployer *deployment.Deployer, groupID string) ([]*deployment.Deployment, error) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	return deployer.Members(ctx, groupID)
}
