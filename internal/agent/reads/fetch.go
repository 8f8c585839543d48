//go:build linux

package reads

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/parts"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxFetches limits the fetches that run together, and so the agent's memory.
const maxFetches = 4

// answerFetch sends a file in parts, and then the result, which tells the receiver that nothing more is coming.
func (s *Server) answerFetch(ctx context.Context, read source.Run, deadline time.Time) error {
	watched, stop := wanted.Watch(ctx, s.Client, read.Config, time.Now(), wanted.Verdict{Deadline: deadline})
	err := s.sendParts(watched, read)
	stop()
	result := wire.Result{InstallID: s.InstallID}
	if err != nil {
		result.ExitCode, result.Reason = 1, err.Error()
	}
	if errors.Is(err, wanted.ErrCancelled) {
		result.Outcome = wire.Cancelled
	}
	err = wanted.CheckOneOff(ctx, s.Client, read.Delivery.WantedURL)
	if errors.Is(err, wanted.ErrWithdrawn) {
		return nil
	}
	return s.Reporter.Send(ctx, s.Client, s.Reporter.TargetOf(read.Config), result)
}

func (s *Server) sendParts(ctx context.Context, read source.Run) error {
	if read.Fault != "" {
		return errors.New(read.Fault)
	}
	fetches := s.fetches.Add(1)
	defer s.fetches.Add(-1)
	if fetches > maxFetches {
		return fmt.Errorf("it is sending %d files already, which is its limit", maxFetches)
	}
	return parts.Send(ctx, s.Client, read.Config)
}
