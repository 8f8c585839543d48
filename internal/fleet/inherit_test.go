package fleet

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
)

func TestOnlyAnOwnerInheritsServersThatItDoesNotList(t *testing.T) {
	servers := func(deployments []*deployment.Deployment) (ids string) {
		for _, deployed := range deployments {
			ids += deployed.ServerID
		}
		return ids
	}
	for name, test := range map[string]struct {
		owner, listed, taken, leftAlone string
		keepsID                         bool
	}{
		"no owner":           {"", "bc", "b", "a", false},
		"no owner, all kept": {"", "abc", "ab", "", true},
		"an owner":           {"pipeline", "bc", "ab", "", true},
		"nothing shared":     {"", "c", "", "", false},
	} {
		var group Group
		var all []*deployment.Deployment
		for _, id := range test.listed {
			group.Targets = append(group.Targets, Target{ServerID: string(id)})
		}
		for _, id := range []string{"a", "b"} {
			arguments := deployment.Arguments{ServerID: id, Group: &deployment.Membership{ID: "first", Unsaved: true}}
			all = append(all, &deployment.Deployment{Arguments: arguments, Owner: test.owner})
		}
		got, err := inherit(group, all, func(*deployment.Deployment, deployment.Membership) bool { return true })
		if err != nil || servers(got.taken) != test.taken || servers(got.leftAlone) != test.leftAlone || (got.id == "first") != test.keepsID {
			t.Errorf("%s: id %s takes %q and leaves %q, %v", name, got.id, servers(got.taken), servers(got.leftAlone), err)
		}
	}
}
