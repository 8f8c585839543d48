//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// refusalPatience is long because Swift answers 401 while it cannot read a container's key.
	refusalPatience     = 24 * time.Hour
	slowestRefusedRetry = time.Minute
)

var errSuperseded = errors.New("a later run has taken its place, and the signal would have ended that one")

// courier delivers results beside the main loop, so that an outage holds up no run.
type courier struct {
	*agent
	wake     chan struct{}
	attempts map[string]*attempts
}

type attempts struct {
	failures              int
	retryAt, refusedSince time.Time
	err                   error
}

// run returns between rounds once stop is closed. Only ctx cuts a request off.
func (c *courier) run(ctx context.Context, stop <-chan struct{}) {
	for {
		pause := c.round(ctx)
		select {
		case <-stop:
			return
		case <-c.wake:
		case <-time.After(pause):
		}
	}
}

// drain is for after run has returned. It tries until nothing is owed or ctx ends.
func (c *courier) drain(ctx context.Context) error {
	for pause := c.round(ctx); len(c.journal.In(journal.Unsent)) > 0 && sleep(ctx, pause); {
		pause = c.round(ctx)
	}
	var failures []error
	for _, tried := range c.attempts {
		failures = append(failures, tried.err)
	}
	return errors.Join(failures...)
}

// round tries each result that is due, and returns the time until the next is.
func (c *courier) round(ctx context.Context) time.Duration {
	pause := time.Hour
	for _, record := range c.journal.In(journal.Unsent) {
		if c.attempts[record.ID] == nil {
			c.attempts[record.ID] = &attempts{}
		}
		tried := c.attempts[record.ID]
		if !time.Now().Before(tried.retryAt) && c.try(ctx, record, tried) {
			continue
		}
		pause = min(pause, time.Until(tried.retryAt))
	}
	return pause
}

// try reports whether the result is no longer owed.
func (c *courier) try(ctx context.Context, record journal.Record, tried *attempts) bool {
	final, err := c.send(ctx, record)
	if err == nil {
		result := record.Result
		record.Result = &wire.Result{ExitCode: result.ExitCode, Outcome: result.Outcome, Reason: result.Reason}
		record.Phase, record.Target = journal.Done, report.Target{}
		c.save(record)
		c.board.setProblem("result "+record.ID, nil)
		delete(c.attempts, record.ID)
		return true
	}
	if ctx.Err() == nil || tried.err == nil {
		tried.err = fmt.Errorf("the result of %q is not delivered: %w", record.Name, err)
	}
	if ctx.Err() != nil {
		return false
	}
	limit := slowestRetry
	if !web.Refused(err) {
		tried.refusedSince = time.Time{}
	} else if limit = slowestRefusedRetry; tried.refusedSince.IsZero() {
		tried.refusedSince = time.Now()
	}
	if final || (web.Refused(err) && time.Since(tried.refusedSince) > refusalPatience) {
		record.Phase, record.Target, record.Undelivered = journal.Done, report.Target{}, err.Error()
		c.save(record)
		c.board.setProblem("result "+record.ID, nil)
		c.logFor(record).Error("gave up on the result, which stays in the journal", "error", err)
		return true
	}
	tried.failures++
	tried.retryAt = time.Now().Add(jitter(retryDelay(tried.failures, limit, err)))
	c.board.setProblem("result "+record.ID, tried.err)
	return false
}

// send makes one attempt. final is set if another would be useless or harmful.
func (c *courier) send(ctx context.Context, record journal.Record) (final bool, err error) {
	if isOtherInstance(record.InstanceID, c.instanceID()) {
		return true, fmt.Errorf("the run belongs to instance %s, of whose disk this is a copy", record.InstanceID)
	}
	if record.Target.Resource != "" {
		if err := c.checkCurrent(ctx, record); err != nil {
			return errors.Is(err, errSuperseded), err
		}
	}
	if record.Target.HoldOneSecond {
		sleep(ctx, min(time.Second, time.Until(record.StartedAt.Add(time.Second))))
	}
	err = c.Reporter.Send(ctx, c.client, record.Target, *record.Result)
	return web.Hopeless(err), err
}

// checkCurrent is for signals that name no run: Heat applies them to whichever run the resource has now.
func (c *courier) checkCurrent(ctx context.Context, record journal.Record) error {
	document, err := c.poller.poll(ctx)
	replaced := false
	for _, run := range document.Runs {
		if run.ID == record.ID {
			return nil
		}
		replaced = replaced || c.Reporter.TargetOf(run.Config).Resource == record.Target.Resource
	}
	if replaced {
		return errSuperseded
	}
	if len(document.Runs) > 0 || web.Refused(err) { // the signal may still get through
		return nil
	}
	return err
}
