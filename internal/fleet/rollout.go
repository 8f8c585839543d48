package fleet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
)

// readTime bounds the reading that comes before a rollout.
const readTime = 20 * time.Minute

// rollout is one apply of a group.
type rollout struct {
	Group
	deployer *deployment.Deployer
	members  []Member
	steps    []deployment.Step
}

// roll brings the targets in line, and only then removes what is leaving, so that a fleet keeps its capacity.
// An error means that nothing was changed.
func roll(ctx context.Context, deployer *deployment.Deployer, group Group, existing []*deployment.Deployment) (*Report, error) {
	r := &rollout{Group: group, deployer: deployer, members: group.match(existing)}
	if err := r.preview(ctx); err != nil {
		return nil, err
	}
	pacer := &pacer{Pace: group.Pace}
	r.phase(ctx, pacer, false)
	keepReplaced(r.members)
	r.phase(ctx, pacer, true)
	return &Report{Group: group, Members: r.members}, nil
}

// phase does the work for the members that stay, or for those that leave.
func (r *rollout) phase(ctx context.Context, pacer *pacer, leaving bool) {
	unpaced, paced := r.turns(leaving)
	pacer.together(ctx, r.tasks(unpaced), requestsAtOnce)
	tasks, stop := r.announcing(ctx, r.tasks(paced), func(ctx context.Context, turn int) {
		r.deployer.Announce(ctx, r.members[paced[turn]].ServerID)
	})
	pacer.inBatches(ctx, tasks)
	stop()
	for _, i := range slices.Concat(unpaced, paced) {
		r.members[i].Remaining = r.remainingAfter(r.members[i])
	}
}

// preview finds the members on which something may run. The others take no place in a batch, and cause no pause.
func (r *rollout) preview(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, readTime)
	defer cancel()
	create := deployment.Decide(deployment.Observed{}, deployment.Wanted{})
	r.steps = make([]deployment.Step, len(r.members))
	return forEach(ctx, len(r.members), func(ctx context.Context, i int) (err error) {
		switch member := &r.members[i]; {
		case member.Unaffected:
		case member.Deployment == nil:
			r.steps[i] = create
		case member.Leaving:
			r.steps[i], err = r.deployer.PreviewDelete(ctx, r.withState(member.Deployment.Ref()))
		default:
			if r.steps[i], err = r.deployer.Preview(ctx, r.withState(member.Deployment.Ref()), r.spec(member.Target)); err == nil {
				err = r.deployer.Whole(ctx, member.Deployment) // state keeps this result if the member's turn never comes
			}
		}
		if errors.Is(err, deployment.ErrGone) {
			r.members[i].Deployment, r.steps[i], err = nil, create, nil
		}
		return err
	})
}

func forEach(ctx context.Context, count int, work func(ctx context.Context, i int) error) error {
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(requestsAtOnce)
	for i := range count {
		workers.Go(func() error { return work(ctx, i) })
	}
	return workers.Wait()
}

// turns returns the indexes of a phase's members in order: those on which nothing runs, and those that go in batches.
func (r *rollout) turns(leaving bool) (unpaced, paced []int) {
	for i, member := range r.members {
		switch {
		case member.Leaving != leaving || member.Outcome == Kept:
		case r.steps[i].Kind == deployment.Nothing:
			unpaced = append(unpaced, i)
		default:
			paced = append(paced, i)
		}
	}
	for _, order := range [][]int{unpaced, paced} {
		slices.SortFunc(order, func(a, b int) int { return compareTurns(r.members[a], r.members[b]) })
	}
	return unpaced, paced
}

func (r *rollout) tasks(indexes []int) (tasks []task) {
	for _, i := range indexes {
		tasks = append(tasks, func(ctx context.Context) bool { return r.attempt(ctx, &r.members[i], r.steps[i]) })
	}
	return tasks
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
func (r *rollout) attempt(ctx context.Context, member *Member, step deployment.Step) (failed bool) {
	var err error
	if member.Leaving || step.Kind == deployment.Replace {
		err = r.remove(ctx, member)
	}
	if err == nil && !member.Leaving {
		err = r.deploy(ctx, member)
	}
	_, runFailed := errors.AsType[*deployment.RunError](err)
	switch {
	case errors.Is(err, run.ErrStoppedWaiting):
		member.Outcome = Running
	case err != nil && ctx.Err() != nil && !runFailed:
		member.Outcome = NotTried
	case err != nil:
		member.Outcome, member.Err = Failed, err
	case step.Kind == deployment.Nothing && !member.Leaving:
		member.Outcome = Unchanged
	default:
		member.Outcome = Succeeded
	}
	return member.Outcome == Failed
}

func (r *rollout) deploy(ctx context.Context, member *Member) (err error) {
	spec, existing := r.spec(member.Target), member.Deployment
	var deployed *deployment.Deployment
	switch {
	case member.Unaffected && (existing == nil || r.isCurrent(*member)): // the next refresh sees one that has just vanished
	case member.Unaffected:
		ctx, cancel := context.WithTimeout(ctx, r.RunTimeout)
		defer cancel()
		err = r.deployer.Amend(ctx, r.withState(existing.Ref()), spec.Arguments)
	case existing == nil || r.unsaved:
		deployed, err = r.deployer.Create(ctx, spec)
	default:
		deployed, err = r.deployer.Update(ctx, r.withState(existing.Ref()), spec)
	}
	if deployed != nil {
		member.Warning = strings.TrimSpace(strings.Join([]string{member.Warning, deployed.Warning, deployed.Undelivered}, "\n"))
	}
	member.Deployment = cmp.Or(deployed, existing)
	return err
}

func (r *rollout) remove(ctx context.Context, member *Member) (err error) {
	if member.Deployment == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.DeleteTimeout)
	defer cancel()
	member.Warning, err = r.deployer.Delete(ctx, r.withState(member.Deployment.Ref()), r.DespiteDeleteFailure)
	takenOver := member.Leaving && errors.Is(err, openstack.ErrClaimed)
	if err != nil && !errors.Is(err, deployment.ErrGone) && !takenOver {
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
	case member.Unaffected && r.isCurrent(member):
		return ""
	}
	return RemainingOutdated
}
