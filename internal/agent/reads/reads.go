//go:build linux

// Package reads answers the document's requests for a file's content. A read changes nothing on the machine, so it
// stays out of the journal and does not wait its turn.
package reads

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/poll"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/readfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// readTimeout is how long a file system has to give a file.
const readTimeout = 10 * time.Second

// Server answers file reads.
type Server struct {
	Poller    *poll.Poller
	Client    *web.Client
	Reporter  report.Reporter
	Machine   machine.Machine
	InstallID string
	Log       *slog.Logger
	// AnswerLast lets the answers outlast Serve's context, for an agent that stops right after the poll that found the reads.
	AnswerLast bool

	answering sync.WaitGroup
	fetches   atomic.Int32

	mu sync.Mutex
	// taken holds the ids of the document's reads that are answered, or are being answered.
	taken map[string]bool
}

// Serve answers until ctx ends, whatever else is running. It looks at what the main loop has polled, and polls only
// while that is held up.
func (s *Server) Serve(ctx context.Context) {
	s.taken = map[string]bool{}
	defer s.answering.Wait()
	answerCtx := ctx
	if s.AnswerLast {
		answerCtx = context.WithoutCancel(ctx)
	}
	for {
		stopping := ctx.Err() != nil
		found, polled := s.Poller.Latest()
		s.take(answerCtx, found)
		if stopping {
			return
		}
		var overdue <-chan time.Time
		if found.IsNode {
			overdue = time.After(pace.PollOverdue(s.Poller.Interval(), found.Err))
		}
		select {
		case <-ctx.Done():
		case <-polled:
		case <-overdue:
			s.Poller.PollUnless(ctx, polled)
		}
	}
}

// take starts to answer each new read that is for this machine.
func (s *Server) take(ctx context.Context, found poll.Found) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found.Err == nil {
		maps.DeleteFunc(s.taken, func(id string, _ bool) bool {
			return !slices.ContainsFunc(found.Reads, func(read source.Run) bool { return read.ID == id })
		})
	}
	for _, read := range found.Reads {
		if s.taken[read.ID] || ctx.Err() != nil {
			continue
		}
		if machine.IsOther(read.InputText(wire.InputInstanceID), s.Machine.InstanceID()) {
			continue
		}
		s.taken[read.ID] = true
		s.answering.Go(func() { s.answerOrGiveBack(ctx, read) })
	}
}

// answerOrGiveBack leaves a read that it could not answer for the next poll that has it.
func (s *Server) answerOrGiveBack(ctx context.Context, read source.Run) {
	err := s.answer(ctx, read)
	if err == nil || ctx.Err() != nil {
		return
	}
	s.Log.Warn("could not answer a file read", "id", read.ID, "error", err)
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.taken, read.ID)
}

// answer writes nothing once nobody waits, as nobody would remove it.
func (s *Server) answer(ctx context.Context, read source.Run) error {
	deadline, err := wanted.OneOffDeadline(ctx, s.Client, read.Config)
	if errors.Is(err, wanted.ErrWithdrawn) {
		return nil
	}
	if err != nil {
		return err
	}
	if read.Delivery.IsFetch() {
		return s.answerFetch(ctx, read, deadline)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	result := wire.Result{InstallID: s.InstallID}
	sealed, err := sealedFile(ctx, read)
	if err != nil {
		result.ExitCode = 1
		result.Reason = err.Error()
	} else {
		result.Outputs = map[string]json.RawMessage{wire.OutputSealedFile: wire.Quote(sealed)}
	}
	return s.Reporter.Send(ctx, s.Client, s.Reporter.TargetOf(read.Config), result)
}

func sealedFile(ctx context.Context, read source.Run) (string, error) {
	if read.Fault != "" {
		return "", errors.New(read.Fault)
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	content, err := readfile.Read(ctx, read.Delivery.Read.Path, wire.MaxReadBytes)
	if err != nil {
		return "", err
	}
	return read.Delivery.Read.Seal(content)
}
