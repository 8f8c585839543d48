package fleet

import (
	"slices"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// inheritance is what a new group makes of the deployments that Heat has already.
type inheritance struct {
	id string
	// taken become its members. leftAlone are the rest of an unfinished rollout that may be another state's.
	taken, leftAlone []*deployment.Deployment
}

// collidesWith returns a test for deployments that have the group's name and one of its servers.
func (g Group) collidesWith() func(*deployment.Deployment) bool {
	servers := map[string]bool{}
	for _, target := range g.Targets {
		servers[target.ServerID] = true
	}
	return func(other *deployment.Deployment) bool { return other.Name == g.Spec.Name && servers[other.ServerID] }
}

// inherit resumes an unfinished rollout that has the group's name and one of its servers. Only an owner shows that
// such a rollout is this state's, so only then is it resumed on all its servers, and servers that have left since are cleaned up.
func inherit(group Group, all []*deployment.Deployment, mayTakeOver func(*deployment.Deployment, deployment.Membership) bool) (inheritance, error) {
	collides := group.collidesWith()
	var unfinished []string
	for _, other := range all {
		resumable := collides(other) && other.Group.Unsaved && mayTakeOver(other, *other.Group)
		if resumable && !slices.Contains(unfinished, other.Group.ID) {
			unfinished = append(unfinished, other.Group.ID)
		}
	}
	result := inheritance{id: uuid.NewString()}
	for _, other := range all {
		if other.Owner == "" && !collides(other) && slices.Contains(unfinished, other.Group.ID) {
			result.leftAlone = append(result.leftAlone, other)
		}
	}
	// Sharing an id with those that are left alone would make them members, which a later apply removes.
	if len(unfinished) > 0 && len(result.leftAlone) == 0 {
		result.id = unfinished[0]
	}
	for _, other := range all {
		if !collides(other) && other.Group.ID != result.id {
			continue
		}
		if !mayTakeOver(other, deployment.Membership{ID: result.id}) {
			return inheritance{}, &openstack.ExistsError{Kind: "deployment group", Name: other.Name, ID: other.Group.ID, Owner: other.Owner}
		}
		result.taken = append(result.taken, other)
	}
	return result, nil
}
