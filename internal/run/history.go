package run

import (
	"cmp"
	"context"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// store has the Record and the history take the outcome side by side. Only the Record's failure fails the run.
func (r *Run) store(ctx context.Context, outcome Outcome) error {
	var noting sync.WaitGroup
	defer noting.Wait()
	noting.Go(func() { r.noteEnd(ctx, outcome.forHistory()) })
	return r.Record.End(ctx, outcome)
}

// noteEnd leaves the entry of a run whose end is not known as it began: unknown, and with no time taken.
func (r *Run) noteEnd(ctx context.Context, ending history.Ending) {
	if r.Mailbox != nil && ending.Outcome != history.Unknown {
		LogFailure(ctx, "write the run's outcome into the node's history", r.Channel.NoteEnd(ctx, r.ID, *r.Mailbox, ending))
	}
}

// forHistory leaves out the Reason, which can quote what the run printed.
func (o Outcome) forHistory() history.Ending {
	ending := history.Ending{Outcome: history.Failed}
	var agentSays wire.Outcome
	if o.Result != nil {
		ending.ExitCode = new(o.Result.ExitCode)
		agentSays = o.Result.Outcome
	}
	switch {
	case o.Ending == Succeeded:
		ending.Outcome = history.Succeeded
	case o.Ending == TimedOut || agentSays == wire.TimedOut:
		ending.Outcome = history.TimedOut
	case o.Ending == Cancelled || agentSays == wire.Cancelled:
		ending.Outcome = cmp.Or(o.unconfirmed, history.Cancelled)
	}
	return ending
}
