package fleet

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
)

// Find rebuilds a group from its members, for an import. If a rollout stopped halfway, the arguments other than input
// values are those of the first label, whose deployment is also returned, and Read then finds the other members outdated.
func Find(ctx context.Context, deployer *deployment.Deployer, idOrName string) (Group, *deployment.Deployment, error) {
	all, err := listMembers(ctx, deployer, everyGroup)
	if err != nil {
		return Group{}, nil, err
	}
	members, err := membersOf(all, idOrName)
	if err != nil {
		return Group{}, nil, err
	}
	group, first := groupOf(members)
	return group, first, nil
}

func membersOf(all []*deployment.Deployment, idOrName string) ([]*deployment.Deployment, error) {
	byGroup := map[string][]*deployment.Deployment{}
	named := map[string]bool{}
	for _, member := range all {
		id := member.Group.ID
		byGroup[id] = append(byGroup[id], member)
		if member.Name == idOrName {
			named[id] = true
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
	labels := slices.Sorted(maps.Keys(byLabel))
	for _, label := range labels {
		member := byLabel[label]
		group.Targets = append(group.Targets, Target{Label: label, ServerID: member.ServerID, InstanceID: member.InstanceID, InputValues: member.InputValues})
	}
	first = byLabel[labels[0]]
	group.ID = first.Group.ID
	group.Spec.Arguments = first.Arguments
	group.Spec.InputValues = takeShared(group.Targets)
	return group, first
}
