package fleet

import (
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A leaving server's label may have passed to another server, its successor. A before_each that goes by the label then
// takes the successor out of service, so the successor is owed after_each.

// withSuccessors gives each leaving turn its successor, if it has one and the group has both steps.
func (r *rollout) withSuccessors(leaving, staying []turn) []turn {
	if r.BeforeEach == nil || r.AfterEach == nil {
		return leaving
	}
	byLabel := map[string]*Member{}
	for _, t := range staying {
		if t.Deployment != nil {
			byLabel[t.Label] = t.Member
		}
	}
	for i, t := range leaving {
		leaving[i].successor = byLabel[t.Label]
	}
	return leaving
}

// owingSuccessor has the successor's debt stored before a step starts.
func (r *rollout) owingSuccessor(successor *Member, before deployment.StepFunc) deployment.StepFunc {
	if successor == nil {
		return before
	}
	return func(ctx context.Context, action, label string, inputs []wire.Input) error {
		err := r.deployer.AddDebt(ctx, r.withState(successor.Deployment.Ref()), r.specWithSteps(turn{Member: successor}))
		if err != nil {
			return fmt.Errorf("recording that the new server with this label is owed after_each: %w", err)
		}
		successor.Deployment.OwesAfter = true
		return before(ctx, action, label, inputs)
	}
}

// restoringSuccessor follows a removal, however that went, with the step that its successor is owed.
func (r *rollout) restoringSuccessor(remove turnFunc) turnFunc {
	return func(ctx context.Context, t turn) bool {
		if t.successor == nil {
			return remove(ctx, t)
		}
		unlock, err := r.successors.Lock(ctx, t.Label) // several servers may have had the label
		if err != nil {
			return false
		}
		defer unlock()
		removalFailed := remove(ctx, t)
		stepFailed := r.restore(ctx, t.successor)
		return removalFailed || stepFailed
	}
}

func (r *rollout) restore(ctx context.Context, successor *Member) (failed bool) {
	if !successor.Deployment.OwesAfter {
		return false
	}
	err := r.deployer.PayDebt(ctx, r.withState(successor.Deployment.Ref()), r.specWithSteps(turn{Member: successor}))
	if err == nil {
		successor.Deployment.OwesAfter = false
		return false
	}
	successor.Remaining = RemainingAfterStep
	if ctx.Err() != nil {
		successor.Outcome = NotTried
		return false
	}
	successor.Outcome, successor.Err = Failed, err
	return true
}
