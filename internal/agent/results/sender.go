//go:build linux

package results

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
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

// attempts is how the delivery of one result has gone so far.
type attempts struct {
	failures int
	retryAt  time.Time
	err      error
	// refused is set while the server has turned down every attempt since refusedSince.
	refused      bool
	refusedSince time.Time
}

// failed notes a failure, and when to try again.
func (a *attempts) failed(err error) {
	if web.Refused(err) && !a.refused {
		a.refusedSince = time.Now()
	}
	a.refused = web.Refused(err)
	limit := pace.LongestRetry
	if a.refused {
		limit = longestRefusedRetry
	}
	a.failures++
	a.retryAt = time.Now().Add(pace.Jitter(pace.RetryDelay(a.failures, limit, err)))
}

func (a *attempts) refusedTooLong() bool {
	return a.refused && time.Since(a.refusedSince) > refusalTimeout
}

// Run sends results as they come. Closing stop ends it after the request in flight; the end of ctx cuts that off.
func (s *Sender) Run(ctx context.Context, stop <-chan struct{}) {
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

// Drain tries until no result is unsent or ctx ends, and returns the errors of those not delivered.
// It must not be called before Run has returned.
func (s *Sender) Drain(ctx context.Context) error {
	for {
		pause := s.round(ctx)
		if len(s.Journal.In(journal.Unsent)) == 0 {
			break
		}
		pace.Sleep(ctx, pause)
		if ctx.Err() != nil {
			break
		}
	}
	var failures []error
	for _, tried := range s.attempts {
		failures = append(failures, tried.err)
	}
	return errors.Join(failures...)
}

// round tries each result that is due, and returns the time until the next is.
func (s *Sender) round(ctx context.Context) time.Duration {
	pause := time.Hour
	for _, record := range s.Journal.In(journal.Unsent) {
		if s.attempts[record.ID] == nil {
			s.attempts[record.ID] = &attempts{retryAt: time.Now()}
		}
		tried := s.attempts[record.ID]
		if time.Until(tried.retryAt) <= 0 {
			s.try(ctx, record, tried)
		}
		if s.Journal.Phase(record.ID) == journal.Unsent {
			pause = min(pause, time.Until(tried.retryAt))
		}
	}
	return pause
}

// try sends a result once. The run is then Done if its result is delivered, unwanted, or given up on.
func (s *Sender) try(ctx context.Context, record journal.Record, tried *attempts) {
	final, err := s.send(ctx, record)
	if err == nil || errors.Is(err, wanted.ErrWithdrawn) {
		result := record.Result
		record.Result = &wire.Result{ExitCode: result.ExitCode, Outcome: result.Outcome, Reason: result.Reason}
		s.markDone(record)
		delete(s.attempts, record.ID)
		return
	}
	cutOff := ctx.Err() != nil
	if !cutOff || tried.err == nil { // an earlier failure says more than being cut off does
		tried.err = fmt.Errorf("the result of %q is not delivered: %w", record.Name, err)
	}
	if cutOff {
		return
	}
	tried.failed(err)
	if final || tried.refusedTooLong() {
		record.Undelivered = err.Error()
		s.markDone(record)
		s.Log.Error("gave up on the result, which stays in the journal", "name", record.Name, "id", record.ID, "error", err)
		return
	}
	s.Recorder.SetProblem("result "+record.ID, tried.err)
}

func (s *Sender) markDone(record journal.Record) {
	record.Phase = journal.Done
	record.Target = report.Target{}
	s.Save(record)
	s.Recorder.SetProblem("result "+record.ID, nil)
}

// send makes one attempt. final is set if another would be useless or harmful.
func (s *Sender) send(ctx context.Context, record journal.Record) (final bool, err error) {
	if machine.IsOther(record.InstanceID, s.Machine.InstanceID()) {
		return true, fmt.Errorf("the run belongs to instance %s, of whose disk this is a copy", record.InstanceID)
	}
	if record.Target.Resource != "" {
		if err := s.checkCurrent(ctx, record); err != nil {
			return errors.Is(err, errSuperseded), err
		}
	}
	if record.Target.WantedURL != "" {
		if err := wanted.CheckOneOff(ctx, s.Client, record.Target.WantedURL); err != nil {
			return false, err
		}
	} else if record.Target.HoldOneSecond {
		pace.Sleep(ctx, min(time.Second, time.Until(record.StartedAt.Add(time.Second))))
	}
	err = s.Reporter.Send(ctx, s.Client, record.Target, *record.Result)
	return web.Permanent(err), err
}

// checkCurrent polls, and fails if the run's stack resource has a later run. Heat would take the result for that one's.
func (s *Sender) checkCurrent(ctx context.Context, record journal.Record) error {
	document, err := s.Poller.Poll(ctx)
	replaced := false
	for _, run := range document.Runs {
		if run.ID == record.ID {
			return nil
		}
		if s.Reporter.TargetOf(run.Config).Resource == record.Target.Resource {
			replaced = true
		}
	}
	if replaced {
		return errSuperseded
	}
	if len(document.Runs) > 0 || web.Refused(err) { // the signal may still get through
		return nil
	}
	return err
}
