package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// rollout is one apply of a group.
type rollout struct {
	Group
	deployer *deployment.Deployer
	// pacer counts the failures and the batches of all phases together.
	pacer *pacer
}

// turn is one member's place in a rollout.
type turn struct {
	*Member
	// expected is what the preview found to be due there.
	expected deployment.Step
}

func (t turn) runsNothing() bool {
	return t.expected.Kind == deployment.Nothing || t.expected.Kind == deployment.Amend
}

// roll brings the targets in line, and only then removes what is leaving, so that a fleet keeps its capacity.
// An error means that nothing was changed.
func roll(ctx context.Context, deployer *deployment.Deployer, group Group, existing []*deployment.Deployment) (*Report, error) {
	r := &rollout{Group: group, deployer: deployer, pacer: &pacer{Pace: group.Pace}}
	members := group.match(existing)
	turns, err := r.preview(ctx, members)
	if err != nil {
		return nil, err
	}

	r.phase(ctx, deployTurns(turns), r.deploy)
	keepReplaced(members)
	r.phase(ctx, removeTurns(turns), r.remove)

	return &Report{Group: group, Members: members}, nil
}

func deployTurns(all []turn) []turn {
	return inOrder(all, func(t turn) bool { return !t.Leaving })
}

func removeTurns(all []turn) []turn {
	return inOrder(all, func(t turn) bool { return t.Leaving && t.Outcome != Kept })
}

// inOrder returns the chosen turns, with servers that are busy or broken already before healthy ones, and otherwise by label.
func inOrder(all []turn, chosen func(turn) bool) []turn {
	var turns []turn
	for _, t := range all {
		if chosen(t) {
			turns = append(turns, t)
		}
	}
	slices.SortFunc(turns, func(a, b turn) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.Label, b.Label))
	})
	return turns
}

func (t turn) rank() int {
	switch {
	case t.Deployment != nil && t.Deployment.Status == heat.DeploymentInProgress:
		return 0
	case t.Deployment != nil && t.Deployment.Status == heat.DeploymentFailed:
		return 1
	}
	return 2
}

// splitByPace separates the turns in which nothing runs. Those take no place in a batch, and cause no pause.
func splitByPace(turns []turn) (unpaced, paced []turn) {
	for _, t := range turns {
		if t.runsNothing() {
			unpaced = append(unpaced, t)
		} else {
			paced = append(paced, t)
		}
	}
	return unpaced, paced
}

// phase does the work in each turn, in the order given, until the pacer stops it. A turn holds its place in a batch
// until its work has returned.
func (r *rollout) phase(ctx context.Context, turns []turn, work func(context.Context, turn) error) {
	take := func(ctx context.Context, t turn) (failed bool) {
		err := work(ctx, t)
		t.Outcome = t.outcomeOf(err, ctx.Err() != nil)
		if t.Outcome == Failed {
			t.Err = err
		}
		return t.Outcome == Failed
	}
	unpaced, paced := splitByPace(turns)

	r.pacer.together(ctx, len(unpaced), requestsAtOnce, func(ctx context.Context, i int) bool {
		return take(ctx, unpaced[i])
	})

	announcer := newAnnouncer(ctx, r.Pace, len(paced), func(ctx context.Context, i int) {
		r.deployer.Announce(ctx, paced[i].ServerID)
	})
	r.pacer.inBatches(ctx, len(paced), func(ctx context.Context, i int) bool {
		end := announcer.begin(i)
		defer end()
		return take(ctx, paced[i])
	})
	announcer.stop()

	for _, t := range turns {
		t.Remaining = r.remainingAfterRollout(*t.Member)
	}
}

// outcomeOf says how a turn went whose work has returned err.
func (t turn) outcomeOf(err error, interrupted bool) Outcome {
	_, runFailed := errors.AsType[*deployment.RunError](err)
	switch {
	case errors.Is(err, run.ErrStoppedWaiting):
		return Running
	case err != nil && interrupted && !runFailed:
		return NotTried
	case err != nil:
		return Failed
	case t.runsNothing() && !t.Leaving:
		return Unchanged
	}
	return Succeeded
}
