package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// rollout is one apply of a group.
type rollout struct {
	Group
	deployer *deployment.Deployer
	// successors is locked by label.
	successors keyed.Locks
	headStarts *headStarts
}

func newRollout(deployer *deployment.Deployer, group Group) *rollout {
	return &rollout{Group: group, deployer: deployer, headStarts: newHeadStarts(deployer)}
}

// turn is one member's place in a rollout.
type turn struct {
	*Member
	// expected is what the preview found to be due there.
	expected deployment.Step
	// updates means that a head start is of use to it.
	updates bool
	// mayBeDrained is a server that has steps and no deployment. One that was deleted by hand has taken its debt along.
	mayBeDrained bool
	// successor is the member that now has the label of one that is leaving.
	successor *Member
	// givePlaceUp lets the next batch start before the turn has ended. It is nil for a turn that has no place in a batch.
	givePlaceUp func()
}

func (t turn) runsNothing() bool {
	return t.expected.Kind == deployment.Nothing || t.expected.Kind == deployment.Amend
}

// turnFunc does all of a turn, notes how it went, and reports whether that counts as a failure.
type turnFunc func(ctx context.Context, t turn) (failed bool)

// roll brings the targets in line, and only then removes what is leaving, so that a fleet keeps its capacity.
// An error means that nothing was run.
func (r *rollout) roll(ctx context.Context, existing []*deployment.Deployment) (*Report, error) {
	report := &Report{Group: r.Group, Members: r.match(existing)}
	turns, err := r.preview(ctx, report.Members)
	if err != nil {
		return nil, err
	}
	handOvers := r.findHandOvers(turns)
	_, running := splitByPace(deployTurns(turns))
	if len(running) > 0 || len(handOvers) > 0 {
		if err := r.findStepNodes(ctx); err != nil {
			return nil, err
		}
	}
	if err := r.handOverDebts(ctx, handOvers); err != nil {
		return nil, err
	}

	deploying := deployTurns(turns)
	pacer := &pacer{Pace: r.Pace} // it counts the failures and the batches of both phases together
	r.phase(ctx, pacer, deploying, attempt(pacer, r.deploy))
	if r.Spec.RollBack && report.TooManyFailed() && !report.RollbackFailed() {
		r.rollBack(ctx, deploying)
	}
	keepReplaced(report.Members)
	leaving := r.withSuccessors(removeTurns(turns), deploying)
	r.phase(ctx, pacer, leaving, r.restoringSuccessor(attempt(pacer, r.remove)))
	return report, nil
}

func deployTurns(all []turn) []turn {
	return inOrder(all, func(t turn) bool { return !t.Leaving })
}

func removeTurns(all []turn) []turn {
	return inOrder(all, func(t turn) bool { return t.Leaving && t.Outcome != Kept })
}

// inOrder returns the chosen turns, with servers that are drained, busy or broken already before healthy ones, and otherwise by label.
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
	deployed := t.Deployment
	switch {
	case t.mayBeDrained:
		return 3
	case deployed == nil:
		return 4
	case deployed.OwesAfter && deployed.Status != heat.DeploymentFailed: // it is out of service, so no other is taken out before it is back
		return 0
	case deployed.Status == heat.DeploymentInProgress:
		return 1
	case deployed.Status == heat.DeploymentFailed:
		return 2
	}
	return 4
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

// phase takes the turns in the order given, until the pacer stops it. A turn holds its place in a batch until it has
// ended, steps and all. Only one with no steps gives it up sooner, when its run is known to have succeeded.
func (r *rollout) phase(ctx context.Context, pacer *pacer, turns []turn, take turnFunc) {
	unpaced, paced := splitByPace(turns)

	pacer.together(ctx, len(unpaced), requestsAtOnce, func(ctx context.Context, i int, _ func()) bool {
		return take(ctx, unpaced[i])
	})

	announcer := newAnnouncer(ctx, r.Pace, len(paced), func(ctx context.Context, i int) {
		r.deployer.Announce(ctx, paced[i].ServerID)
	})
	pacer.inBatches(ctx, len(paced), func(ctx context.Context, i int, givePlaceUp func()) bool {
		end := announcer.begin(i)
		defer end()
		r.lookAhead(ctx, paced, i)
		t := paced[i]
		t.givePlaceUp = givePlaceUp
		return take(ctx, t)
	})
	announcer.stop()

	for _, t := range turns {
		t.Remaining = r.remainingAfterRollout(*t.Member)
	}
}

// attempt makes a turn of work. A rollback that has failed stops the pacer, however many failures that would tolerate.
func attempt(pacer *pacer, work func(context.Context, turn) error) turnFunc {
	return func(ctx context.Context, t turn) bool {
		err := work(ctx, t)
		t.Outcome = t.outcomeOf(err, ctx.Err() != nil)
		if t.Outcome == Failed {
			t.Err = err
		}
		if t.rollbackFailed() {
			pacer.halted.Store(true)
		}
		return t.Outcome == Failed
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
