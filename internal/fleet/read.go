package fleet

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
)

const (
	// readTime bounds the reading that comes before a rollout.
	readTime = 20 * time.Minute
	// everyGroup, in place of a group's id, asks for the members of all groups in the project.
	everyGroup = ""
)

// Read refreshes a group's members, and says of each what an apply has left to do. The group is as state has it.
func Read(ctx context.Context, deployer *deployment.Deployer, group Group) ([]Member, error) {
	deployments, err := readMembers(ctx, deployer, group)
	if err != nil {
		return nil, err
	}
	members := group.match(deployments)
	err = forEach(ctx, len(members), func(ctx context.Context, i int) error {
		member := &members[i]
		member.Remaining = group.remainingAtRefresh(*member)
		if member.Deployment != nil {
			member.Notices = member.Deployment.Notices
			return nil
		}
		if member.DeploymentID == "" {
			return nil
		}
		// State knows a deployment that the group no longer has. If that still exists, it is another's now.
		taken, err := readIfThere(ctx, deployer, member.ref())
		if taken != nil {
			member.Remaining = RemainingTakenOver
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	keepReplaced(members)
	return members, nil
}

func readMembers(ctx context.Context, deployer *deployment.Deployer, group Group) ([]*deployment.Deployment, error) {
	refs, err := deployer.MemberRefs(ctx, group.ID)
	if err != nil {
		return nil, err
	}
	found := make([]*deployment.Deployment, len(refs))
	err = forEach(ctx, len(refs), func(ctx context.Context, i int) (err error) {
		found[i], err = readIfThere(ctx, deployer, group.withState(refs[i]))
		return err
	})
	hasLeft := func(deployed *deployment.Deployment) bool { return deployed == nil || deployed.Group == nil }
	return slices.DeleteFunc(found, hasLeft), err
}

// readIfThere returns nil for a deployment that has vanished.
func readIfThere(ctx context.Context, deployer *deployment.Deployer, ref deployment.Ref) (*deployment.Deployment, error) {
	deployed, err := deployer.Read(ctx, ref)
	if errors.Is(err, deployment.ErrGone) {
		return nil, nil
	}
	return deployed, err
}

func listMembers(ctx context.Context, deployer *deployment.Deployer, groupID string) ([]*deployment.Deployment, error) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	return deployer.Members(ctx, groupID)
}
