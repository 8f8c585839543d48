package fleet

import (
	"context"
	"errors"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// preview gives each member a turn, and finds what is due in it. It changes nothing.
func (r *rollout) preview(ctx context.Context, members []Member) ([]turn, error) {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	turns := make([]turn, len(members))
	err := forEach(ctx, len(members), func(ctx context.Context, i int) error {
		member := &members[i]
		step, err := r.expectedStep(ctx, member)
		if errors.Is(err, deployment.ErrGone) { // since it was listed
			member.Deployment = nil
			step, err = r.expectedStep(ctx, member)
		}
		turns[i] = turn{Member: member, expected: step, mayBeDrained: member.Deployment == nil && r.BeforeEach != nil}
		turns[i].updates = r.isUpdate(turns[i])
		return err
	})
	return turns, err
}

func (r *rollout) expectedStep(ctx context.Context, member *Member) (deployment.Step, error) {
	if member.Unaffected {
		return deployment.Step{Kind: deployment.Nothing}, nil
	}
	if member.Deployment == nil {
		return deployment.Decide(deployment.Observed{}, deployment.Wanted{Removed: member.Leaving}), nil
	}
	ref := r.withState(member.Deployment.Ref())
	if member.Leaving {
		return r.deployer.PreviewDelete(ctx, ref, r.removal())
	}
	step, err := r.deployer.Preview(ctx, ref, r.SpecFor(member.Target))
	if err != nil {
		return step, err
	}
	return step, r.deployer.LoadResult(ctx, member.Deployment) // state keeps this result if the member's turn never comes
}

// deploy is the whole turn of a server that the group lists.
func (r *rollout) deploy(ctx context.Context, t turn) error {
	if t.Unaffected {
		err := r.amend(ctx, t)
		if err == nil && t.expected.Kind == deployment.After { // a debt has come with its label
			err = r.payDebt(ctx, t.Member)
		}
		return err
	}
	if err := r.checkStepAfter(ctx, t); err != nil {
		return err
	}
	spec := r.specWithSteps(t)
	spec.LikelyToRun = t.expected.Kind == deployment.Run
	spec.Succeeded = t.givePlaceUp
	if t.updates {
		spec.HeadStart = r.headStarts.take(t.ServerID)
		defer spec.HeadStart.Discard(ctx)
	}
	if t.expected.Kind == deployment.Replace {
		if err := r.delete(ctx, t); err != nil {
			return err
		}
	}
	return r.apply(ctx, t, spec)
}

// remove is the whole turn of a server that has left the group.
func (r *rollout) remove(ctx context.Context, t turn) error {
	err := r.delete(ctx, t)
	if errors.Is(err, openstack.ErrClaimed) { // it is another's now, so it has left this group all the same
		t.Deployment = nil
		return nil
	}
	return err
}

// amend stores the arguments that run nothing. A deployment that has just vanished is left to the next refresh.
func (r *rollout) amend(ctx context.Context, t turn) error {
	if t.Deployment == nil || r.isCurrent(*t.Member) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.RunTimeout)
	defer cancel()
	return r.deployer.Amend(ctx, r.withState(t.Deployment.Ref()), r.SpecFor(t.Target))
}

// apply runs what is due, with the steps around it. In a first rollout it takes over what an earlier attempt left, which only Create does.
func (r *rollout) apply(ctx context.Context, t turn, spec deployment.Spec) error {
	var deployed *deployment.Deployment
	var err error
	if t.Deployment == nil || r.unsaved {
		deployed, err = r.deployer.Create(ctx, spec)
	} else {
		deployed, err = r.deployer.Update(ctx, r.withState(t.Deployment.Ref()), spec)
	}
	t.take(deployed)
	return err
}

// delete removes the member's deployment, after its DELETE if the group's actions have that.
func (r *rollout) delete(ctx context.Context, t turn) error {
	if t.Deployment == nil {
		return nil
	}
	removal := r.removal()
	removal.Steps = deployment.Steps{Before: r.stepBeforeDelete(t), Label: t.Label}
	removal.Replacing = !t.Leaving
	removal.PinnedKey = r.previous[t.ServerID].PinnedKey
	removed, err := r.deployer.Delete(ctx, r.withState(t.Deployment.Ref()), removal)
	t.warn(removed.Warning)
	t.Notices = append(t.Notices, removed.Notices...)
	if err != nil && !errors.Is(err, deployment.ErrGone) {
		return err
	}
	t.Deployment = removed.Reserved
	return nil
}

// removal lets the group's present actions decide on every server, whatever each last got.
func (g Group) removal() deployment.Removal {
	return deployment.Removal{Actions: g.Spec.Actions, Secrets: g.Spec.Secrets, SecretsFrom: g.Spec.SecretsFrom, DespiteFailure: g.DespiteDeleteFailure, Timeout: g.DeleteTimeout}
}
