package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// surveyTime bounds the reading that comes before a rollout.
const surveyTime = 20 * time.Minute

// rollout is one apply of a group.
type rollout struct {
	Group
	deployer *deploy.Deployer
	members  []Member
	steps    []deploy.Step
}

// roll brings the targets in line, and only then removes what is leaving, so that a fleet keeps its capacity.
// An error means that nothing was changed.
func roll(ctx context.Context, deployer *deploy.Deployer, group Group, existing []*deploy.Deployment) (*Report, error) {
	r := &rollout{Group: group, deployer: deployer, members: group.match(existing)}
	if err := r.foresee(ctx); err != nil {
		return nil, err
	}
	pacer := &pacer{Pace: group.Pace}
	r.phase(ctx, pacer, false)
	settleLeaving(r.members)
	r.phase(ctx, pacer, true)
	return &Report{Group: group, Members: r.members}, nil
}

// phase does the work for the members that stay, or for those that leave.
func (r *rollout) phase(ctx context.Context, pacer *pacer, leaving bool) {
	var order []int
	for i, member := range r.members {
		if member.Leaving == leaving && member.Outcome != Kept {
			order = append(order, i)
		}
	}
	chores, runs := r.tasks(order)
	pacer.together(ctx, chores, choresAtOnce)
	pacer.inBatches(ctx, runs)
	for _, i := range order {
		r.members[i].Remaining = r.remainingAfter(r.members[i])
	}
}

// foresee finds the members on which something may run. The others take no place in a batch, and cause no pause.
func (r *rollout) foresee(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, surveyTime)
	defer cancel()
	r.steps = make([]deploy.Step, len(r.members))
	return forEach(ctx, len(r.members), func(ctx context.Context, i int) (err error) {
		switch member := &r.members[i]; {
		case member.Settled:
		case member.Deployment == nil:
			r.steps[i] = deploy.StepRun
		case member.Leaving:
			r.steps[i], err = r.deployer.ForeseeDelete(ctx, member.Deployment.Ref())
		default:
			if r.steps[i], err = r.deployer.Foresee(ctx, member.Deployment.Ref(), r.spec(member.Target)); err == nil {
				err = r.deployer.Whole(ctx, member.Deployment) // state keeps this result if the member's turn never comes
			}
		}
		if errors.Is(err, deploy.ErrGone) {
			r.members[i].Deployment, r.steps[i], err = nil, deploy.StepRun, nil
		}
		return err
	})
}

func forEach(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(choresAtOnce)
	for i := range count {
		workers.Go(func() error { return work(ctx, i) })
	}
	return workers.Wait()
}

// tasks returns the work for some members, in the order of their turns.
func (r *rollout) tasks(order []int) (chores, runs []task) {
	slices.SortFunc(order, func(a, b int) int { return compareTurns(r.members[a], r.members[b]) })
	for _, i := range order {
		work := func(ctx context.Context) bool { return r.attempt(ctx, &r.members[i], r.steps[i]) }
		if r.steps[i] == deploy.StepNone {
			chores = append(chores, work)
		} else {
			runs = append(runs, work)
		}
	}
	return chores, runs
}

// compareTurns puts servers that are busy or broken already before healthy ones, and otherwise goes by label.
func compareTurns(a, b Member) int {
	rank := func(member Member) int {
		if member.Deployment == nil {
			return 0
		}
		return map[string]int{heat.DeploymentInProgress: -2, heat.DeploymentFailed: -1}[member.Deployment.Status]
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Label, b.Label))
}

// attempt does a member's work and notes how it went.
func (r *rollout) attempt(ctx context.Context, member *Member, step deploy.Step) (failed bool) {
	var err error
	if member.Leaving || step == deploy.StepReplace {
		err = r.remove(ctx, member)
	}
	if err == nil && !member.Leaving {
		err = r.deploy(ctx, member)
	}
	_, runFailed := errors.AsType[*deploy.RunError](err)
	switch {
	case errors.Is(err, deploy.ErrStoppedWaiting):
		member.Outcome = Running
	case err != nil && ctx.Err() != nil && !runFailed:
		member.Outcome = NotTried
	case err != nil:
		member.Outcome, member.Err = Failed, err
	case step == deploy.StepNone && !member.Leaving:
		member.Outcome = Unchanged
	default:
		member.Outcome = Succeeded
	}
	return member.Outcome == Failed
}

func (r *rollout) deploy(ctx context.Context, member *Member) (err error) {
	ctx, cancel := context.WithTimeout(ctx, r.RunTimeout)
	defer cancel()
	spec, existing := r.spec(member.Target), member.Deployment
	var deployment *deploy.Deployment
	switch {
	case member.Settled && (existing == nil || r.isCurrent(*member)): // the next refresh sees one that has just vanished
	case member.Settled:
		err = r.deployer.Amend(ctx, existing.Ref(), spec.Arguments)
	case existing == nil || r.unsaved:
		deployment, err = r.deployer.Create(ctx, spec)
	default:
		deployment, err = r.deployer.Update(ctx, existing.Ref(), spec)
	}
	if deployment != nil {
		member.Warning = strings.TrimSpace(strings.Join([]string{member.Warning, deployment.Warning, deployment.Undelivered}, "\n"))
	}
	member.Deployment = cmp.Or(deployment, existing)
	return err
}

func (r *rollout) remove(ctx context.Context, member *Member) (err error) {
	if member.Deployment == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.DeleteTimeout)
	defer cancel()
	member.Warning, err = r.deployer.Delete(ctx, member.Deployment.Ref(), r.DespiteDeleteFailure)
	takenOver := member.Leaving && errors.Is(err, openstack.ErrClaimed)
	if err != nil && !errors.Is(err, deploy.ErrGone) && !takenOver {
		return err
	}
	member.Deployment = nil
	return nil
}

func (r *rollout) remainingAfter(member Member) Remaining {
	switch {
	case member.Outcome == Succeeded || member.Outcome == Unchanged:
		return ""
	case member.Leaving:
		return RemainingRemoved
	case member.Outcome == Failed:
		return RemainingFailed
	case member.Outcome == Running:
		return RemainingInProgress
	case member.Deployment == nil:
		return RemainingMissing
	case member.Settled && r.isCurrent(member):
		return ""
	}
	return RemainingOutdated
}
