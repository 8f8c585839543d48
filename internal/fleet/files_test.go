package fleet

import (
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestOnlyAGroupThatHasLostEveryMemberLosesItsFiles(t *testing.T) {
	var before []*deployment.Deployment
	report := &Report{Group: Group{ID: "new"}}
	for _, c := range []struct{ id, group, statusNow string }{
		{"a", "emptied", heat.DeploymentComplete}, {"b", "emptied", heat.DeploymentFailed},
		{"c", "partly taken", heat.DeploymentComplete}, {"d", "partly taken", ""},
		{"e", "still running", heat.DeploymentInProgress},
		{"f", "new", heat.DeploymentComplete},
		{"g", "a stranger", ""},
	} {
		before = append(before, &deployment.Deployment{ID: c.id, Arguments: deployment.Arguments{Group: &deployment.Membership{ID: c.group}}})
		if c.statusNow != "" {
			report.Members = append(report.Members, Member{Deployment: &deployment.Deployment{ID: c.id, Status: c.statusNow}})
		}
	}
	if got := emptiedGroups(before, report); !slices.Equal(got, []string{"emptied"}) {
		t.Errorf("got %q", got)
	}
}
