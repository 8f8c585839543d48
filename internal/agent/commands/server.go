//go:build linux

// Package commands runs the commands of heatctl, beside a deployment's run and beside each other. They need no disk, and
// stay out of the journal: wire.CommandOffer says how each still runs at most once.
//
// To the watch for drift, a command is an edit by hand. That watch goes on meanwhile.
package commands

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/jobs"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/poll"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// stopTimeout is how long a stopping agent has to end its commands, and to say so.
	stopTimeout = 8 * time.Second
	// rememberTime outlasts a document that loses a command and gets it back.
	rememberTime = 5 * time.Minute
)

// Options are what a Server needs.
type Options struct {
	Poller    *poll.Poller
	Client    *web.Client
	Reporter  report.Reporter
	Jobs      jobs.Maker
	Machine   machine.Machine
	InstallID string
	Log       *slog.Logger
}

// Server takes the document's commands.
type Server struct {
	Options
	// running has a value for each command whose program runs.
	running chan struct{}
	// busy is read-locked from before a command is answered until its result is sent.
	busy     sync.RWMutex
	sessions sync.WaitGroup

	mu sync.Mutex
	// taken says, for each command that has been taken, when it was last listed. That is zero until it has ended.
	taken map[string]time.Time
	// endedAt is the end of the latest command.
	endedAt time.Time
}

// NewServer takes nothing until Serve is called.
func NewServer(options Options) *Server {
	return &Server{Options: options, running: make(chan struct{}, wire.MaxCommands), taken: map[string]time.Time{}}
}

// WhileIdle does work that no command would survive, unless there is one. None starts meanwhile.
func (s *Server) WhileIdle(work func()) {
	if !s.busy.TryLock() {
		return
	}
	defer s.busy.Unlock()
	work()
}

// Serve goes on until ctx ends. It looks at what others have polled, and polls only if they are held up, or too slow
// for someone who is typing one command after another.
func (s *Server) Serve(ctx context.Context) {
	requests, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	for ctx.Err() == nil {
		found, polled := s.Poller.Latest()
		s.take(ctx, requests, found.Commands)
		var overdue <-chan time.Time
		if found.IsNode {
			overdue = time.After(pace.CommandPoll(s.Poller.Interval(), s.quietTime(), found.Err))
		}
		select {
		case <-ctx.Done():
		case <-polled:
		case <-overdue:
			s.Poller.PollUnless(ctx, polled)
		}
	}
	timer := time.AfterFunc(stopTimeout, cutOff)
	defer timer.Stop()
	s.sessions.Wait()
}

func (s *Server) quietTime() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.endedAt)
}

// take starts a session for each new command. requests outlives ctx, so that a stopping agent can still report.
func (s *Server) take(ctx, requests context.Context, listed []source.Run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, run := range listed {
		lastListed, known := s.taken[run.ID]
		switch {
		case !known:
			s.taken[run.ID] = time.Time{}
			s.sessions.Go(func() { s.attend(ctx, requests, run) })
		case !lastListed.IsZero():
			s.taken[run.ID] = time.Now()
		}
	}
	maps.DeleteFunc(s.taken, func(_ string, lastListed time.Time) bool {
		return !lastListed.IsZero() && time.Since(lastListed) > rememberTime
	})
}

// attend leaves a command that it could not answer for the next poll that has it.
func (s *Server) attend(ctx, requests context.Context, run source.Run) {
	s.busy.RLock()
	err := s.runSession(ctx, requests, run)
	s.busy.RUnlock()

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.Log.Warn("could not answer a command", "id", run.ID, "error", err)
		delete(s.taken, run.ID)
		return
	}
	s.endedAt = time.Now()
	s.taken[run.ID] = s.endedAt
}
