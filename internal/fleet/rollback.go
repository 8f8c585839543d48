package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// rollBack takes the servers that this rollout has updated back to what they ran before, last first. A server whose own
// run has failed has gone back already, in its turn. The first rollback that fails stops the rest.
func (r *rollout) rollBack(ctx context.Context, deployed []turn) {
	var turns []turn
	for _, t := range slices.Backward(deployed) {
		if t.Deployment == nil || !t.Deployment.Changed {
			continue
		}
		if t.Deployment.Action != wire.ActionUpdate {
			t.warn("It was not rolled back, as a CREATE has nothing to go back to.")
			continue
		}
		turns = append(turns, turn{Member: t.Member, expected: deployment.Step{Kind: deployment.RollBack}})
	}
	r.phase(ctx, &pacer{Pace: Pace{BatchSize: r.BatchSize, Pause: r.Pause}}, turns, r.goBack)
}

// goBack is the whole turn of a server in a rollback. One that had failed in its step after stays Failed.
func (r *rollout) goBack(ctx context.Context, t turn) (failed bool) {
	t.PinnedKey = cmp.Or(t.PinnedKey, t.Deployment.KeyFingerprint) // the rollout may just have pinned it
	deployed, err := r.deployer.RollBack(ctx, r.withState(t.Deployment.Ref()), r.specWithSteps(t))
	t.take(deployed)
	outcome := RolledBack
	switch {
	case errors.Is(err, deployment.ErrNothingToGoBackTo):
		t.warn("It was not rolled back: " + err.Error() + ".")
		return false
	case errors.Is(err, run.ErrStoppedWaiting):
		outcome = Running
	case err != nil:
		outcome = RollbackFailed
		t.Err = errors.Join(t.Err, err)
	}
	if t.Outcome != Failed {
		t.Outcome = outcome
	}
	return outcome == RollbackFailed
}

func (m Member) rollbackFailed() bool {
	_, failed := errors.AsType[*deployment.RollbackError](m.Err)
	return failed
}
