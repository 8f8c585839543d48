package run

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// statusWait is a wait for a status. A node has one status, which each machine behind it writes over, and an idle
// agent reports only every few minutes. So a wait that has read the wrong status asks for a new one.
type statusWait struct {
	// done and worthAsking get each status that is read, which is nil while no machine has reported.
	done        func(*channel.Status) (bool, error)
	worthAsking func(*channel.Status) bool
}

// answerTime is how long a machine that is there needs to answer AskForStatus.
func (s Server) answerTime() time.Duration { return 2*s.Channel.PollInterval() + time.Second }

// isFromAnother reports whether a status comes from another machine than the server's own.
func (s Server) isFromAnother(status *channel.Status) bool { return status != nil && !s.Sent(status) }

// awaitStatus reads the status until the wait is done. It asks again and again, since the other machine answers too,
// and may be the later one. Each question begins a new openstack.Wait, which looks most often at its start.
func (s Server) awaitStatus(ctx context.Context, wait statusWait) error {
	var done bool
	nextQuestion := time.Now()
	look := func(ctx context.Context) (bool, error) {
		status, err := s.Channel.Status(ctx)
		if err != nil {
			return false, err
		}
		done, err = wait.done(status)
		if done || err != nil {
			return done, err
		}
		if time.Now().Before(nextQuestion) || !wait.worthAsking(status) {
			return false, nil
		}
		if err := s.Channel.AskForStatus(ctx); err != nil {
			return false, err
		}
		nextQuestion = time.Now().Add(s.answerTime())
		return true, nil
	}
	for !done {
		if err := openstack.Wait(ctx, look); err != nil {
			return err
		}
	}
	return nil
}

// AskStatus asks the server's machine to report, and returns the first new status of its own that accept takes.
func (s Server) AskStatus(ctx context.Context, accept func(*channel.Status) bool) (*channel.Status, error) {
	var watch bootWatch
	err := s.awaitStatus(ctx, statusWait{
		done: func(status *channel.Status) (bool, error) {
			watch.observe(status)
			return watch.isNew() && s.Sent(status) && accept(status), nil
		},
		worthAsking: func(*channel.Status) bool { return true },
	})
	if err != nil {
		return nil, err
	}
	return watch.latest, nil
}

// awaitAgent returns a status from the agent of the server's own machine. need is what the caller wants of it, such as "key".
func (s Server) awaitAgent(ctx context.Context, need string) (*channel.Status, error) {
	var watch bootWatch
	err := s.awaitStatus(ctx, statusWait{
		done: func(status *channel.Status) (bool, error) {
			watch.observe(status)
			if watch.cannotStartAgent(s.InstanceID) {
				return false, fmt.Errorf("%s has no %s. %s", s.Name(ctx), need, watch.fatalError())
			}
			return status != nil && s.Sent(status) && status.AgentVersion != "" && status.BootError == "", nil
		},
		worthAsking: s.isFromAnother,
	})
	if errors.Is(err, context.DeadlineExceeded) {
		ctx, cancel := openstack.Overtime(ctx)
		defer cancel()
		return nil, fmt.Errorf("timed out waiting for the agent of %s, so nothing was sent to it. %s", s.Name(ctx), s.WhySilent(ctx))
	}
	return watch.latest, err
}

// AwaitAgent waits until the server's agent has reported, so that Require knows what it can do.
func (s Server) AwaitAgent(ctx context.Context) error {
	if !s.Channel.Abilities().Reports {
		return nil
	}
	_, err := s.awaitAgent(ctx, "agent")
	return err
}
