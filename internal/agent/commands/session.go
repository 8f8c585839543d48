//go:build linux

package commands

import (
	"context"
	"crypto/ecdh"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// errOtherMachine is a command that went to another machine behind the same node, which alone may report on it.
var errOtherMachine = errors.New("another machine has the command")

var errAgentRestarted = errors.New("the agent or its machine stopped while the command ran, so how that ended is unknown")

// session is one command, from the offer to the result.
type session struct {
	*Server
	run  source.Run
	key  *ecdh.PrivateKey
	link *link
}

// runSession returns an error only if it has neither written nor started anything.
func (s *Server) runSession(ctx, requests context.Context, run source.Run) error {
	key, err := ecdh.X25519().GenerateKey(nil)
	if err != nil {
		return err
	}
	taker := wire.Taker{PublicKey: wire.EncodePublicKey(key.PublicKey()), Machine: s.InstallID + " " + s.Machine.InstanceID()}
	session := &session{Server: s, run: run, key: key, link: newLink(requests, s.Client, run.Config, taker)}
	// A command that has a reply may end at any moment, so it gets no report. A withdrawn one loses its reply last.
	if err := session.link.listen(ctx); err != nil {
		return err
	}
	verdict, err := wanted.BeforeStart(ctx, s.Client, run.Config)
	if err != nil || verdict.Cancelled {
		return err
	}

	ctx, stopWatching := wanted.Watch(ctx, s.Client, run.Config, time.Now(), verdict)
	defer stopWatching()
	result, err := session.take(ctx)
	if errors.Is(err, errOtherMachine) {
		return nil
	}
	if err != nil {
		result = endedBy(err, result)
	}
	s.Log.Info("command ended", "name", run.Name, "id", run.ID, "exit_code", result.ExitCode, "outcome", result.Outcome)
	session.deliver(requests, result)
	return nil
}

// take returns an error for a command that did not come to its own end.
func (s *session) take(ctx context.Context) (wire.Result, error) {
	if s.run.Fault != "" {
		return wire.Result{}, errors.New(s.run.Fault)
	}
	reply, err := s.link.awaitOrder(ctx)
	switch {
	case err != nil:
		return wire.Result{}, err
	case reply.Taker.Machine != s.link.taker.Machine:
		return wire.Result{}, errOtherMachine
	case reply.Taker != s.link.taker:
		return wire.Result{}, errAgentRestarted
	}
	order, err := wire.OpenOrder(s.key, reply.Order)
	if err != nil {
		return wire.Result{}, fmt.Errorf("the agent cannot read the command: %w", err)
	}
	select {
	case s.running <- struct{}{}:
		defer func() { <-s.running }()
	default:
		return wire.Result{}, fmt.Errorf("the machine already runs its limit of %d commands, so this one was not started", wire.MaxCommands)
	}
	s.Log.Info("command started", "name", s.run.Name, "id", s.run.ID, "user", order.User)
	return s.execute(ctx, order)
}

// execute runs the program, and sends its output until the rest fits a result.
func (s *session) execute(ctx context.Context, order wire.CommandOrder) (wire.Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	output := newBacklog(ctx)
	var exit hook.Exit
	var failure error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		exit, failure = s.runProgram(ctx, order, output)
	}()
	streamErr := s.link.stream(ctx, output, exited)
	stop(streamErr)
	<-exited

	result := wire.Result{ExitCode: exit.Code, Reason: exit.Reason}
	if errors.Is(streamErr, errAbandoned) {
		_ = s.link.report(wire.CommandOutput{}) // so that no output stays in the store
		return result, streamErr
	}
	sealed, err := output.oldest(wire.MaxResultFrames).Seal(s.link.offer, s.link.taker)
	if err != nil {
		return result, fmt.Errorf("sealing the output: %w", err)
	}
	if failure == nil || exit.Code != 0 { // otherwise the program was not tried
		result.Outputs = map[string]json.RawMessage{wire.OutputCommand: wire.Quote(sealed)}
		if exit.OutputOpen {
			result.Outputs[wire.OutputLeftOpen] = wire.Quote("true")
		}
	}
	return result, failure
}

// timeoutError is a program that was stopped at its order's timeout.
type timeoutError struct{ limit time.Duration }

func (e timeoutError) Error() string {
	return fmt.Sprintf("the command was stopped at its timeout of %s", e.limit)
}

func (s *session) runProgram(ctx context.Context, order wire.CommandOrder, output *backlog) (hook.Exit, error) {
	limit := time.Duration(order.TimeoutMillis) * time.Millisecond
	ctx, cancel := context.WithTimeoutCause(ctx, limit, timeoutError{limit})
	defer cancel()
	job, release := s.Jobs.NewCommand(s.run.ID, order.User)
	defer release()
	job.Stdout, job.Stderr = output.writer(wire.Stdout), output.writer(wire.Stderr)
	var args []string
	for _, arg := range order.Args {
		args = append(args, string(arg))
	}
	exit, err := hook.RunProgram(ctx, job, order.User, args)
	if err != nil || exit.Code == 0 || exit.OutputOpen { // a program that was stopped has neither
		return exit, err
	}
	return exit, context.Cause(ctx)
}

// endedBy makes a failure of a result.
func endedBy(cause error, result wire.Result) wire.Result {
	result.ExitCode = max(result.ExitCode, 1)
	result.Reason = cause.Error()
	_, programTimedOut := errors.AsType[timeoutError](cause)
	_, runTimedOut := errors.AsType[wanted.TimeoutError](cause)
	switch {
	case programTimedOut || runTimedOut:
		result.Outcome = wire.TimedOut
	case errors.Is(cause, wanted.ErrCancelled) || errors.Is(cause, errAbandoned):
		result.Outcome = wire.Cancelled
	case errors.Is(cause, errAgentRestarted):
		result.Outcome = wire.Interrupted
	case errors.Is(cause, context.Canceled):
		result.Outcome = wire.Interrupted
		result.Reason = "the agent was stopped, and has stopped the command"
	}
	return result
}

// deliver tries for as long as the caller would wait. It writes nothing once nobody waits, as nobody would remove it.
func (s *session) deliver(ctx context.Context, result wire.Result) {
	result.InstallID = s.InstallID
	ctx, cancel := context.WithTimeout(ctx, s.link.offer.Patience()+reportTimeout)
	defer cancel()
	for failures := 1; ; failures++ {
		err := wanted.CheckOneOff(ctx, s.Client, s.run.Delivery.WantedURL)
		if err == nil {
			err = s.Reporter.Send(ctx, s.Client, s.Reporter.TargetOf(s.run.Config), result)
		}
		if err == nil || errors.Is(err, wanted.ErrWithdrawn) {
			return
		}
		if ctx.Err() != nil {
			s.Log.Warn("gave up on a command's result", "name", s.run.Name, "id", s.run.ID, "error", err)
			return
		}
		pace.Sleep(ctx, pace.RetryDelay(failures, longestPause, err))
	}
}
