package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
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
func (r *rollout) owingSuccessor(t turn, before deployment.StepFunc) deployment.StepFunc {
	if t.successor == nil {
		return before
	}
	return func(ctx context.Context, action, label string, inputs []wire.Input) error {
		if err := r.checkSuccessorSteps(ctx, t); err != nil {
			return err
		}
		if err := r.addDebt(ctx, t.successor); err != nil {
			return fmt.Errorf("recording that the new server with this label is owed after_each: %w", err)
		}
		return before(ctx, action, label, inputs)
	}
}

// checkSuccessorSteps keeps a label from being drained when nothing could enable it again. If before_each's own node
// has gone, that step is skipped, and so nothing is owed.
func (r *rollout) checkSuccessorSteps(ctx context.Context, t turn) error {
	ctx, cancel := context.WithTimeout(ctx, r.DeleteTimeout)
	defer cancel()
	serverID := cmp.Or(r.BeforeEach.ServerID, t.ServerID)
	_, err := oneoff.Find(ctx, r.deployer.Channels(), serverID)
	if errors.Is(err, channel.ErrGone) {
		return &stepNodeGoneError{r.BeforeEach.Name, serverID}
	}
	if err != nil {
		return fmt.Errorf("%s could not be started: %w", r.BeforeEach.Name, err)
	}
	err = r.requireStepAfter(ctx, t.successor.Target)
	if errors.Is(err, channel.ErrGone) { // the deployment would take that for the loss of its own server
		err = errors.New(err.Error())
	}
	if err != nil {
		return fmt.Errorf("nothing was run, as %s could not follow for the new server with this label: %w", r.AfterEach.Name, err)
	}
	return nil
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
	err := r.payDebt(ctx, successor)
	if err == nil {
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
