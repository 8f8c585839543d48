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
	// refusalTimeout is how long a result that the server refuses is sent again. It is long because Swift answers 401
	// while it cannot read a container's key.
	refusalTimeout      = 24 * time.Hour
	longestRefusedRetry = time.Minute
)

var errSuperseded = errors.New("a later run has taken its place, and the signal would have ended that one")

// resultSender delivers results beside the main loop, so that an outage holds up no run.
type resultSender struct {
	*agent
	wake     chan struct{}
	attempts map[string]*attempts
}

// attempts is how the delivery of one result has gone so far.
type attempts struct {
	failures              int
	retryAt, refusedSince time.Time
	err                   error
}

// run sends results as they come. Closing stop ends it after the request in flight; the end of ctx cuts that off.
func (s *resultSender) run(ctx context.Context, stop <-chan struct{}) {
	for {
		pause := s.round(ctx)
		select {
		case <-stop:
			return
		case <-s.wake:
		case <-time.After(pause):
		}
	}
}

// drain tries until no result is unsent or ctx ends, and returns the errors of those not delivered.
// It must not be called before run has returned.
func (s *resultSender) drain(ctx context.Context) error {
	for pause := s.round(ctx); len(s.journal.In(journal.Unsent)) > 0 && sleep(ctx, pause); {
		pause = s.round(ctx)
	}
	var failures []error
	for _, tried := range s.attempts {
		failures = append(failures, tried.err)
	}
	return errors.Join(failures...)
}

// round tries each result that is due, and returns the time until the next is.
func (s *resultSender) round(ctx context.Context) time.Duration {
	pause := time.Hour
	for _, record := range s.journal.In(journal.Unsent) {
		if s.attempts[record.ID] == nil {
			s.attempts[record.ID] = &attempts{}
		}
		tried := s.attempts[record.ID]
		if !time.Now().Before(tried.retryAt) && s.try(ctx, record, tried) {
			continue
		}
		pause = min(pause, time.Until(tried.retryAt))
	}
	return pause
}

// try sends a result once, and reports whether that is the end of it: it is delivered, unwanted, or given up on.
func (s *resultSender) try(ctx context.Context, record journal.Record, tried *attempts) bool {
	final, err := s.send(ctx, record)
	if err == nil || errors.Is(err, errWithdrawn) {
		result := record.Result
		record.Result = &wire.Result{ExitCode: result.ExitCode, Outcome: result.Outcome, Reason: result.Reason}
		record.Phase, record.Target = journal.Done, report.Target{}
		s.save(record)
		s.recorder.setProblem("result "+record.ID, nil)
		delete(s.attempts, record.ID)
		return true
	}
	if ctx.Err() == nil || tried.err == nil {
		tried.err = fmt.Errorf("the result of %q is not delivered: %w", record.Name, err)
	}
	if ctx.Err() != nil {
		return false
	}
	limit := longestRetry
	if !web.Refused(err) {
		tried.refusedSince = time.Time{}
	} else if limit = longestRefusedRetry; tried.refusedSince.IsZero() {
		tried.refusedSince = time.Now()
	}
	if final || (web.Refused(err) && time.Since(tried.refusedSince) > refusalTimeout) {
		record.Phase, record.Target, record.Undelivered = journal.Done, report.Target{}, err.Error()
		s.save(record)
		s.recorder.setProblem("result "+record.ID, nil)
		s.logFor(record).Error("gave up on the result, which stays in the journal", "error", err)
		return true
	}
	tried.failures++
	tried.retryAt = time.Now().Add(jitter(retryDelay(tried.failures, limit, err)))
	s.recorder.setProblem("result "+record.ID, tried.err)
	return false
}

// send makes one attempt. final is set if another would be useless or harmful.
func (s *resultSender) send(ctx context.Context, record journal.Record) (final bool, err error) {
	if isOtherInstance(record.InstanceID, s.instanceID()) {
		return true, fmt.Errorf("the run belongs to instance %s, of whose disk this is a copy", record.InstanceID)
	}
	if record.Target.Resource != "" {
		if err := s.checkCurrent(ctx, record); err != nil {
			return errors.Is(err, errSuperseded), err
		}
	}
	if record.Target.WantedURL != "" {
		if _, err := s.askWanted(ctx, record.Target.WantedURL); err != nil {
			return false, err
		}
	} else if record.Target.HoldOneSecond {
		sleep(ctx, min(time.Second, time.Until(record.StartedAt.Add(time.Second))))
	}
	err = s.Reporter.Send(ctx, s.client, record.Target, *record.Result)
	return web.Permanent(err), err
}

// checkCurrent polls, and fails if the run's stack resource has a later run. Heat would take the result for that one's.
func (s *resultSender) checkCurrent(ctx context.Context, record journal.Record) error {
	document, err := s.poller.poll(ctx)
	replaced := false
	for _, run := range document.Runs {
		if run.ID == record.ID {
			return nil
		}
		replaced = replaced || s.Reporter.TargetOf(run.Config).Resource == record.Target.Resource
	}
	if replaced {
		return errSuperseded
	}
	if len(document.Runs) > 0 || web.Refused(err) { // the signal may still get through
		return nil
	}
	return err
}
