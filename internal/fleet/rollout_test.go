package fleet

import (
	"slices"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestTheOrderOfTurns(t *testing.T) {
	var all []turn
	add := func(label, status string, kind deployment.Kind, leaving bool, outcome Outcome) {
		member := Member{Target: Target{Label: label}, Leaving: leaving, Outcome: outcome}
		if status != "" {
			member.Deployment = &deployment.Deployment{Status: status}
		}
		all = append(all, turn{Member: &member, expected: deployment.Step{Kind: kind}})
	}
	add("c-healthy", heat.DeploymentComplete, deployment.Run, false, NotTried)
	add("a-leaving", heat.DeploymentComplete, deployment.Run, true, NotTried)
	add("b-new", "", deployment.Run, false, NotTried)
	add("y-failed", heat.DeploymentFailed, deployment.Run, false, NotTried)
	add("d-current", heat.DeploymentComplete, deployment.Nothing, false, NotTried)
	add("g-half-stored", heat.DeploymentComplete, deployment.Amend, false, NotTried)
	add("z-busy", heat.DeploymentInProgress, deployment.Follow, false, NotTried)
	add("e-kept", heat.DeploymentComplete, deployment.Run, true, Kept)
	add("f-no-delete", heat.DeploymentComplete, deployment.Nothing, true, NotTried)
	add("zz-drained", heat.DeploymentComplete, deployment.After, false, NotTried)
	all[len(all)-1].Deployment.OwesAfter = true
	add("zy-half-replaced", "", deployment.Run, false, NotTried)
	all[len(all)-1].mayBeDrained = true
	labels := func(turns []turn) (labels []string) {
		for _, t := range turns {
			labels = append(labels, t.Label)
		}
		return labels
	}
	for leaving, want := range map[bool][2][]string{
		false: {{"d-current", "g-half-stored"}, {"zz-drained", "z-busy", "y-failed", "zy-half-replaced", "b-new", "c-healthy"}},
		true:  {{"f-no-delete"}, {"a-leaving"}},
	} {
		turns := deployTurns(all)
		if leaving {
			turns = removeTurns(all)
		}
		unpaced, paced := splitByPace(turns)
		if !slices.Equal(labels(unpaced), want[0]) || !slices.Equal(labels(paced), want[1]) {
			t.Errorf("leaving %t: %q at once and %q in batches, want %q", leaving, labels(unpaced), labels(paced), want)
		}
	}
}
