package fleet

import (
	"context"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
)

// A debt of after_each under a label belongs to whichever member has that label now. Only that member knows when the
// label is fit to serve, and the one that was drained may be about to leave, with its record.

// handOver is a debt that one member has under the label of another.
type handOver struct{ from, to *turn }

func (r *rollout) findHandOvers(turns []turn) (found []handOver) {
	if r.AfterEach == nil {
		return nil
	}
	holders := map[string]*turn{}
	for i, t := range turns {
		if !t.Leaving {
			holders[t.Label] = &turns[i]
		}
	}
	for i, t := range turns {
		if t.Deployment == nil {
			continue
		}
		for _, label := range t.Deployment.OwedLabels {
			holder := holders[label]
			if holder != nil && holder.Member != t.Member {
				found = append(found, handOver{from: &turns[i], to: holder})
			}
		}
	}
	return found
}

// handOverDebts comes before any turn, as it writes the records of two members. The holder's is written first, so a kill
// loses nothing. A server that stays is then owed the step under its own label, since that may go by its inputs.
func (r *rollout) handOverDebts(ctx context.Context, handOvers []handOver) error {
	for _, debt := range handOvers {
		from, to := debt.from, debt.to
		r.headStarts.take(from.ServerID).Discard(ctx) // their listings have the records as they were
		r.headStarts.take(to.ServerID).Discard(ctx)

		err := r.inheritDebt(ctx, to)
		if err == nil && !from.Leaving {
			err = r.deployer.MoveDebt(ctx, r.withState(from.Deployment.Ref()), r.specWithSteps(*from), to.Label)
		}
		if err != nil {
			return fmt.Errorf("nothing was run, as the after_each that is owed under the label %q could not pass to the server that has it now: %w", to.Label, err)
		}
	}
	return nil
}

// inheritDebt has a member owed after_each under its label, and its turn expect that.
func (r *rollout) inheritDebt(ctx context.Context, t *turn) error {
	if t.Deployment == nil {
		return r.deployer.ReserveDebt(ctx, r.specWithSteps(*t))
	}
	if t.runsNothing() {
		t.expected = deployment.Step{Kind: deployment.After}
	}
	return r.addDebt(ctx, t.Member)
}

func (r *rollout) addDebt(ctx context.Context, member *Member) error {
	err := r.deployer.AddDebt(ctx, r.withState(member.Deployment.Ref()), r.specWithSteps(turn{Member: member}))
	if err == nil {
		member.Deployment.OwesAfter = true
	}
	return err
}

// payDebt starts no run, so it suits a member on which the plan has promised none.
func (r *rollout) payDebt(ctx context.Context, member *Member) error {
	err := r.deployer.PayDebt(ctx, r.withState(member.Deployment.Ref()), r.specWithSteps(turn{Member: member}))
	if err == nil {
		member.Deployment.OwesAfter = false
	}
	return err
}
