package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
)

// Read refreshes a group's members, and says of each what an apply has left to do. The group is as state has it.
func Read(ctx context.Context, deployer *deployment.Deployer, group Group) ([]Member, error) {
	refs, err := deployer.MemberRefs(ctx, group.ID)
	if err != nil {
		return nil, err
	}
	found := make([]*deployment.Deployment, len(refs))
	err = forEach(ctx, len(refs), func(ctx context.Context, i int) (err error) {
		found[i], err = readIfThere(ctx, deployer, group.withState(refs[i]))
		return err
	})
	if err != nil {
		return nil, err
	}
	members := group.match(slices.DeleteFunc(found, func(deployed *deployment.Deployment) bool {
		return deployed == nil || deployed.Group == nil
	}))
	err = forEach(ctx, len(members), func(ctx context.Context, i int) error {
		member := &members[i]
		if member.Remaining = group.remaining(*member); member.Deployment != nil || member.DeploymentID == "" {
			return nil
		}
		taken, err := readIfThere(ctx, deployer, member.ref())
		if taken != nil {
			member.Remaining = RemainingTakenOver
		}
		return err
	})
	keepReplaced(members)
	return members, err
}

func readIfThere(ctx context.Context, deployer *deployment.Deployer, ref deployment.Ref) (*deployment.Deployment, error) {
	deployed, err := deployer.Read(ctx, ref)
	if errors.Is(err, deployment.ErrGone) {
		return nil, nil
	}
	return deployed, err
}

func (g Group) remaining(member Member) Remaining {
	switch deployed := member.Deployment; {
	case member.Leaving:
		return RemainingRemoved
	case deployed == nil:
		return RemainingMissing
	case deployed.Due != "":
		return Remaining(deployed.Due)
	case deployment.Decide(deployment.FromState(deployed.Status, ""), deployment.Wanted{Wait: g.Spec.Wait}).Kind == deployment.Follow:
		return RemainingInProgress
	case !g.isCurrent(member):
		return RemainingOutdated
	}
	return ""
}

// Find rebuilds a group from its members, for an import. If a rollout stopped halfway, the arguments other than input
// values are those of the first label, whose deployment is also returned, and Read then finds the other members outdated.
func Find(ctx context.Context, deployer *deployment.Deployer, idOrName string) (Group, *deployment.Deployment, error) {
	members, err := membersOf(ctx, deployer, idOrName)
	if err != nil {
		return Group{}, nil, err
	}
	group, first := groupOf(members)
	return group, first, nil
}

func membersOf(ctx context.Context, deployer *deployment.Deployer, idOrName string) ([]*deployment.Deployment, error) {
	all, err := listMembers(ctx, deployer, "")
	if err != nil {
		return nil, err
	}
	byGroup, named := map[string][]*deployment.Deployment{}, map[string]bool{}
	for _, member := range all {
		if byGroup[member.Group.ID] = append(byGroup[member.Group.ID], member); member.Name == idOrName {
			named[member.Group.ID] = true
		}
	}
	ids := slices.Sorted(maps.Keys(named))
	switch {
	case byGroup[idOrName] != nil:
		return byGroup[idOrName], nil
	case len(ids) == 0:
		return nil, ErrGone
	case len(ids) > 1:
		return nil, fmt.Errorf("%d deployment groups are named %q; import one by its id: %s", len(ids), idOrName, strings.Join(ids, ", "))
	}
	return byGroup[ids[0]], nil
}

// groupOf takes members oldest first. Where a label's server was being replaced, the newer one has the label.
func groupOf(members []*deployment.Deployment) (group Group, first *deployment.Deployment) {
	byLabel := map[string]*deployment.Deployment{}
	for _, member := range members {
		byLabel[member.Group.Label] = member
	}
	for i, member := range slices.SortedFunc(maps.Values(byLabel), func(a, b *deployment.Deployment) int { return cmp.Compare(a.Group.Label, b.Group.Label) }) {
		if i == 0 {
			group.ID, group.Spec.Arguments, first = member.Group.ID, member.Arguments, member
		}
		group.Targets = append(group.Targets, Target{Label: member.Group.Label, ServerID: member.ServerID, InstanceID: member.InstanceID, InputValues: member.InputValues})
	}
	group.Spec.InputValues = takeShared(group.Targets)
	return group, first
}
