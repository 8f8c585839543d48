package run

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Sight is one look at a run. With neither field, the run has not started.
type Sight struct {
	Progress *wire.Progress
	Outcome  *Outcome
}

// Peek looks into the Mailbox. Unlike Collect, it leaves a result there for whoever started the run.
func (r *Run) Peek(ctx context.Context) (Sight, error) {
	if r.Mailbox == nil {
		return Sight{}, nil
	}
	result, err := r.Channel.Result(ctx, *r.Mailbox)
	if err != nil {
		return Sight{}, err
	}
	if result == nil {
		progress, err := r.Channel.Progress(ctx, *r.Mailbox)
		return Sight{Progress: progress}, err
	}
	content, err := r.Record.Content(ctx)
	if err != nil {
		return Sight{}, err
	}
	return Sight{Outcome: new(r.judge(*result, content))}, nil
}

// SentAt says when the run was started, by the clock of whoever did that. It is zero if there is no telling.
func (r *Run) SentAt() time.Time {
	id, err := uuid.Parse(r.ID)
	switch {
	case err == nil && id.Version() == 7:
		return time.Unix(id.Time().UnixTime())
	case r.Mailbox != nil: // this is late by the run's timeout
		return r.Mailbox.Expires.Add(-urlLifetime)
	}
	return time.Time{}
}

// Screen is where an Onlooker shows a run. All that it gets is printable, and has secrets hidden.
type Screen interface {
	// Lines are the run's own output.
	Lines(lines []string) error
	// Note is a sentence about the run.
	Note(text string)
}

// Onlooker shows a run that something else has started. It writes nothing, and so never changes how the run ends.
type Onlooker struct {
	// Run needs no Record.
	Run
	// Title names the run in a sentence.
	Title   string
	Content softwareconfig.Content
	// HasSecrets means secret inputs, whose values only the agent and whoever started the run know.
	HasSecrets bool
	// Outcome is set if the run's end has been recorded.
	Outcome *Outcome
	// Reload returns how the run has been recorded to end since, or nil.
	Reload func(context.Context) (*Outcome, error)

	screen     Screen
	transcript *transcript
	// These say when Show began, and when it last called Reload.
	began, reloaded          time.Time
	saidRunning, saidWaiting bool
}

// contentOnly is the Record of an Onlooker, which calls no other method.
type contentOnly struct {
	Record
	content softwareconfig.Content
}

func (c contentOnly) Content(context.Context) (softwareconfig.Content, error) { return c.content, nil }

// Show gives the screen what the run has printed. With follow, it goes on until the run ends or its machine falls silent.
func (o *Onlooker) Show(ctx context.Context, screen Screen, follow bool) error {
	o.Record = contentOnly{content: o.Content}
	o.Sensitive = slices.Concat(o.Sensitive, o.Content.SensitiveOutputs)
	o.screen, o.began = screen, time.Now()
	o.transcript = &transcript{feed: lineFeed{hide: o.lineMask(ctx)}, sensitive: o.Sensitive}
	for {
		ended, err := o.showOnce(ctx, follow)
		if ended || !follow || err != nil {
			return err
		}
		if err := openstack.Sleep(ctx, linesInterval); err != nil {
			return err
		}
	}
}

// lineMask makes up for an agent that misses a secret with colours inside it, which a recorded result no longer has.
// The agents that find such a secret are those that can send a file in parts.
func (o *Onlooker) lineMask(ctx context.Context) func(string) string {
	hide := o.Mask(ctx).lines
	if !o.HasSecrets || o.Outcome != nil {
		return hide
	}
	status, _ := o.Channel.RecentStatus(ctx) // without one, more is hidden
	if status != nil && hasFeature(status, wire.FeatureFetch) {
		return hide
	}
	return func(text string) string { return hide(withoutColouredLines(text)) }
}

func (o *Onlooker) showOnce(ctx context.Context, follow bool) (ended bool, err error) {
	sight, err := o.look(ctx, follow)
	switch {
	case err != nil:
		return false, err
	case sight.Outcome != nil:
		return true, o.showEnd(*sight.Outcome)
	case sight.Progress != nil:
		return false, o.showProgress(*sight.Progress)
	case !o.saidWaiting && !o.saidRunning:
		o.saidWaiting = true
		o.note("%s has not started. %s", o.Title, o.WhySilent(ctx))
	}
	return false, nil
}

func (o *Onlooker) look(ctx context.Context, follow bool) (Sight, error) {
	if o.Outcome != nil {
		return Sight{Outcome: o.Outcome}, nil
	}
	sight, err := o.Peek(ctx)
	if err != nil || sight.Outcome != nil {
		return sight, err
	}
	// A mailbox is empty before the run starts, and again once its end is recorded.
	isFirst := o.reloaded.IsZero()
	mayBeRecorded := sight.Progress == nil && (isFirst || o.saidRunning)
	if isFirst {
		o.reloaded = time.Now()
	}
	if !mayBeRecorded && time.Since(o.reloaded) < reloadInterval {
		return sight, nil
	}
	o.reloaded = time.Now()
	sight.Outcome, err = o.Reload(ctx)
	if err != nil || sight.Outcome != nil || isFirst || !follow {
		return sight, err
	}
	return sight, o.checkMachine(ctx)
}

// checkMachine ends the wait for a run that nothing else would end, as its machine is off and its apply was killed.
func (o *Onlooker) checkMachine(ctx context.Context) error {
	status, err := o.Channel.Status(ctx)
	mayBeBooting := status == nil && time.Since(o.began) < wire.StatusInterval
	if err != nil || mayBeBooting || status != nil && isFresh(status) {
		return err
	}
	return fmt.Errorf("%s has not ended, and its machine is silent. %s", o.Title, o.WhySilent(ctx))
}

func (o *Onlooker) showProgress(progress wire.Progress) error {
	lines := o.transcript.live(progress)
	if o.saidRunning {
		return o.screen.Lines(lines)
	}
	o.saidRunning = true
	o.note("%s has been running since %s on host %q.", o.Title, progress.StartedAt.UTC().Format(time.RFC3339), progress.Hostname)
	if len(o.Sensitive) > 0 {
		o.note("Its output is not shown before it ends, as the config has sensitive outputs.")
	}
	return o.screen.Lines(append(lines, o.transcript.unfinished(progress)...))
}

func (o *Onlooker) showEnd(outcome Outcome) error {
	if outcome.Result != nil {
		if err := o.transcript.finish(*outcome.Result, o.screen); err != nil {
			return err
		}
	}
	mask := o.maskFor(o.Content.Inputs).WithOutputs(outcome.Result, o.Sensitive)
	reason := mask.Text(outcome.Reason)
	switch {
	case outcome.Ending != Succeeded:
		o.note("%s failed: %s", o.Title, reason)
	case o.Mailbox == nil: // the action was skipped, and any output is that of the run before
		o.note("%s: %s", o.Title, reason)
	default:
		o.note("%s succeeded.", o.Title)
	}
	return nil
}

func (o *Onlooker) note(format string, args ...any) {
	o.screen.Note(terminal.Printable(fmt.Sprintf(format, args...)))
}
