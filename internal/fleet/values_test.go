package fleet

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

func TestAnImportGivesEachServerItsValues(t *testing.T) {
	stored := map[string]map[string]any{
		"a": {"port": "80", "role": "leader", "seed": "1"},
		"b": {"port": "80", "role": "follower"},
	}
	var members []*deployment.Deployment
	for label, values := range stored {
		members = append(members, &deployment.Deployment{Arguments: deployment.Arguments{InputValues: values, Group: &deployment.Membership{Label: label}}})
	}
	group, _ := groupOf(members)
	if !jsonvalue.Equal(group.Spec.InputValues, map[string]any{"port": "80"}) || !jsonvalue.Equal(group.Targets[1].InputValues, map[string]any{"role": "follower"}) {
		t.Errorf("shared %v, own %v", group.Spec.InputValues, group.Targets)
	}
	for _, target := range group.Targets {
		if got := group.SpecFor(target).InputValues; !jsonvalue.Equal(got, stored[target.Label]) {
			t.Errorf("%s gets %v", target.Label, got)
		}
	}
}
