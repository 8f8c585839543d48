package fleet

import (
	"context"
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// TakenOverAdvice says what to do about a member that has been taken over.
const TakenOverAdvice = "Check that no two resources share the name, and no two states the owner. To leave such a server to the other, take it out of servers. " +
	"To claim it back, remove the group with `terraform state rm` and apply."

const removingFiles = "remove the files that the group no longer needs"

// Create does a group's first rollout, or resumes one that did not finish. Unless the report is Complete, the
// members stay unsaved, and the caller saves nothing. An error means that nothing was changed.
func Create(ctx context.Context, deployer *deployment.Deployer, group Group) (*Report, error) {
	all, err := listMembers(ctx, deployer, everyGroup)
	if err != nil {
		return nil, err
	}
	inherited, err := inherit(group, all, deployer.MayTakeOver)
	if err != nil {
		return nil, err
	}
	group.ID = inherited.id
	group.unsaved = true
	report, err := newRollout(deployer, group).roll(ctx, inherited.taken)
	if err != nil {
		return nil, err
	}
	report.LeftAlone = inherited.leftAlone
	for i, member := range report.Members {
		if member.Deployment != nil && member.Deployment.Group.ID != group.ID {
			report.Members[i].Deployment = nil // state must not remember what the group failed to take over
		}
	}
	err = removeUnusedFiles(ctx, deployer, report)
	run.LogFailure(ctx, removingFiles, err) // the next rollout or the delete does it
	if report.Complete() {
		removeFilesOfEmptiedGroups(ctx, deployer, all, report)
		markSaved(ctx, deployer, report)
	}
	return report, nil
}

// markSaved ends the first rollout. A member that stays unsaved is left for the next apply, as the group is good.
func markSaved(ctx context.Context, deployer *deployment.Deployer, report *Report) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	_ = forEach(ctx, len(report.Members), func(ctx context.Context, i int) error {
		member := &report.Members[i]
		if member.Deployment == nil {
			return nil
		}
		arguments := member.Deployment.Arguments
		arguments.Group = &deployment.Membership{ID: report.Group.ID, Label: member.Label}
		if err := deployer.Amend(ctx, member.Deployment.Ref(), deployment.Spec{Arguments: arguments}); err != nil {
			member.Remaining = RemainingOutdated
			member.warn("Heat's record could not be completed, so the next apply does that: " + err.Error())
		}
		return nil
	})
}

// Update rolls out what is due, and removes the members whose servers have left. previous is the group's targets
// in state. An error means that nothing was changed.
func Update(ctx context.Context, deployer *deployment.Deployer, group Group, previous []Target) (*Report, error) {
	group.previous = byServer(previous)
	r := newRollout(deployer, group)
	end := r.getGoing(ctx)
	defer end()
	own, err := listMembers(ctx, deployer, group.ID)
	if err != nil {
		return nil, err
	}
	vanished, takenOver, err := findMissing(ctx, deployer, previous, own)
	if err != nil {
		return nil, err
	}
	wanted := byServer(group.Targets)
	if err := refuseTakenOver(takenOver, wanted); err != nil {
		return nil, err
	}
	report, err := r.roll(ctx, own)
	if err != nil {
		return nil, err
	}
	err = removeUnusedFiles(ctx, deployer, report)
	run.LogFailure(ctx, removingFiles, err) // the next rollout or the delete does it
	for _, target := range vanished {
		if _, stillWanted := wanted[target.ServerID]; stillWanted {
			continue
		}
		hasDelete := deployer.ListsDelete(ctx, group.Spec.Arguments)
		if hasDelete {
			report.Members = append(report.Members, removedWithItsNode(target))
		}
	}
	return report, nil
}

// Delete removes all of a group's members, at its pace, and then its files. If only that fails, there is a report beside the error.
func Delete(ctx context.Context, deployer *deployment.Deployer, group Group) (*Report, error) {
	own, err := listMembers(ctx, deployer, group.ID)
	if err != nil {
		return nil, err
	}
	group.Targets = nil
	report, err := newRollout(deployer, group).roll(ctx, own)
	if err != nil {
		return nil, err
	}
	err = removeUnusedFiles(ctx, deployer, report)
	if err != nil && report.Complete() { // nothing could find them once the group has left state
		return report, err
	}
	run.LogFailure(ctx, removingFiles, err)
	return report, nil
}

// findMissing looks for the deployments that state has, and that are no longer among the group's own.
func findMissing(ctx context.Context, deployer *deployment.Deployer, previous []Target, own []*deployment.Deployment) (vanished, takenOver []Target, err error) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	hasMember := map[string]bool{}
	for _, deployed := range own {
		hasMember[deployed.ServerID] = true
	}
	for _, target := range previous {
		if hasMember[target.ServerID] || target.DeploymentID == "" {
			continue
		}
		found, err := readIfThere(ctx, deployer, target.ref())
		if err != nil {
			return nil, nil, err
		}
		if found == nil {
			vanished = append(vanished, target)
		} else {
			takenOver = append(takenOver, target)
		}
	}
	return vanished, takenOver, nil
}

// refuseTakenOver fails if the group still wants a server whose deployment is another's now.
func refuseTakenOver(takenOver []Target, wanted map[string]Target) error {
	var labels []string
	for _, target := range takenOver {
		if _, stillWanted := wanted[target.ServerID]; stillWanted {
			labels = append(labels, target.Label)
		}
	}
	if len(labels) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was run, because of the deployment on %s: %w. %s", strings.Join(labels, ", "), openstack.ErrClaimed, TakenOverAdvice)
}

func removedWithItsNode(target Target) Member {
	member := Member{Target: target, Leaving: true, Outcome: Succeeded}
	member.warn(fmt.Sprintf("DELETE did not run, because its node (%s) is gone. Terraform destroys a removed machine and its node first, "+
		"unless the machine has create_before_destroy.", target.ServerID))
	return member
}
