package fleet

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
)

func TestAnOldServerStaysUntilItsSuccessorHasSucceeded(t *testing.T) {
	with := func(status string) *deployment.Deployment { return &deployment.Deployment{Status: status} }
	for name, test := range map[string]struct {
		successor Member
		kept      bool
		remaining Remaining
	}{
		"succeeded":      {Member{Deployment: with("COMPLETE")}, false, RemainingRemoved},
		"failed":         {Member{Deployment: with("FAILED"), Remaining: RemainingFailed}, true, RemainingRemoved},
		"never started":  {Member{Remaining: RemainingFailed}, true, RemainingRemoved},
		"rebuilt since":  {Member{Deployment: with("COMPLETE"), Remaining: Remaining(deployment.DueRebuilt)}, true, RemainingRemoved},
		"not waited for": {Member{Deployment: with("IN_PROGRESS")}, true, ""},
	} {
		test.successor.Label = "web"
		members := []Member{test.successor, {Target: Target{Label: "web"}, Leaving: true}, {Target: Target{Label: "db"}, Leaving: true}}
		keepReplaced(members)
		if old, other := members[1], members[2]; (old.Outcome == Kept) != test.kept || old.Remaining != test.remaining || other.Outcome == Kept {
			t.Errorf("%s: got %+v and %+v", name, old, other)
		}
	}
}

func TestALookalikeDoesNotDisplaceTheMemberInState(t *testing.T) {
	on := func(id string) *deployment.Deployment {
		return &deployment.Deployment{ID: id, Arguments: deployment.Arguments{ServerID: "a", Group: &deployment.Membership{}}}
	}
	group := Group{Targets: []Target{{Label: "web", ServerID: "a"}}, InState: map[string]string{"ours": ""}}
	members := group.match([]*deployment.Deployment{on("theirs"), on("ours")})
	if len(members) != 2 || members[0].Deployment.ID != "ours" || !members[1].Leaving {
		t.Errorf("%+v", members)
	}
}
