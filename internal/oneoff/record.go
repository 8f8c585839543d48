package oneoff

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// storedRun is a one-off's run.Record. The agent takes the run only while its object is in the store, so removing that
// object is what keeps a stale document from starting it, and no cancellation has to stay behind.
type storedRun struct {
	run     *run.Run
	request Request
	outcome *run.Outcome
	// stored is set while the run's object may exist.
	stored bool
	// tidy is set if the run ended with a result, after which nothing is left to remove.
	tidy bool
}

func newStoredRun(server run.Server, request Request) *storedRun {
	r := &storedRun{request: request}
	r.run = &run.Run{Server: server, Record: r, Sensitive: request.Content.SensitiveOutputs}
	return r
}

func (r *storedRun) Pending() bool { return r.outcome == nil }
func (r *storedRun) Content(context.Context) (softwareconfig.Content, error) {
	return r.request.Content, nil
}
func (r *storedRun) Reload(context.Context) error { return nil }

func (r *storedRun) save(ctx context.Context, config wire.Config) error {
	r.stored = true
	r.run.Mailbox.Replies = config.IsCommand()
	return r.run.Channel.AddOneOff(ctx, *r.run.Mailbox, config)
}

// End never fails, since the outcome stands whatever is left behind. withdraw tries again.
func (r *storedRun) End(ctx context.Context, outcome run.Outcome) error {
	r.outcome = &outcome
	if r.request.ended != nil {
		r.request.ended(outcome)
	}
	err := r.run.Channel.RemoveOneOff(ctx, *r.run.Mailbox)
	r.stored = err != nil
	r.tidy = !r.stored && outcome.Result != nil
	return nil
}

// withdraw removes whatever is left of the run. A run that is still going stops when its agent sees that.
func (r *storedRun) withdraw(ctx context.Context) {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	if r.tidy || r.Pending() && !r.stored {
		return
	}
	if r.stored {
		if err := r.run.Channel.RemoveOneOff(ctx, *r.run.Mailbox); err != nil {
			run.LogFailure(ctx, "withdraw the run", err)
			return // a cancellation must stay as long as the run does
		}
		defer r.run.Withdraw(ctx)
	}
	run.LogFailure(ctx, "remove the run's objects", r.run.Channel.Clear(ctx, *r.run.Mailbox, true))
}
