//go:build linux

package agent

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/readfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// readTimeout is how long a file system has to give a file.
const readTimeout = 10 * time.Second

// reader answers file reads. A read changes nothing on the machine, so it stays out of the journal.
type reader struct {
	*agent
	answering sync.WaitGroup

	mu sync.Mutex
	// taken holds the ids of the listed reads that are answered, or are being answered.
	taken map[string]bool
}

// serveReads answers the document's file reads until ctx ends, whatever else is running. It looks at what the main
// loop has polled, and polls only while that is held up.
func (a *agent) serveReads(ctx context.Context) {
	r := &reader{agent: a, taken: map[string]bool{}}
	defer r.answering.Wait()
	answerCtx := ctx
	if a.Once { // the loop ends right after the poll that found the reads
		answerCtx = context.WithoutCancel(ctx)
	}
	for {
		stopping := ctx.Err() != nil
		last, polled := a.poller.latest()
		if r.take(answerCtx, last); stopping {
			return
		}
		var overdue <-chan time.Time
		if last.isNode {
			overdue = time.After(pollOverdue(a.poller.interval(), last.err))
		}
		select {
		case <-ctx.Done():
		case <-polled:
		case <-overdue:
			a.poller.pollUnless(ctx, polled)
		}
	}
}

// pollOverdue is longer than any pause that the idle main loop makes after a poll that ended with err.
func pollOverdue(interval time.Duration, err error) time.Duration {
	if err != nil {
		const manyFailures = 20
		interval = retryDelay(manyFailures, max(interval, longestRetry), err)
	}
	return interval*5/4 + 500*time.Millisecond
}

// take starts to answer each new read that is for this machine.
func (r *reader) take(ctx context.Context, last lastPoll) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if last.err == nil {
		maps.DeleteFunc(r.taken, func(id string, _ bool) bool {
			return !slices.ContainsFunc(last.reads, func(read source.Run) bool { return read.ID == id })
		})
	}
	for _, read := range last.reads {
		if r.taken[read.ID] || ctx.Err() != nil || isOtherInstance(read.InputText(wire.InputInstanceID), r.instanceID()) {
			continue
		}
		r.taken[read.ID] = true
		r.answering.Go(func() {
			if err := r.answer(ctx, read); err != nil && ctx.Err() == nil {
				r.Log.Warn("could not answer a file read", "id", read.ID, "error", err)
				r.mu.Lock()
				defer r.mu.Unlock()
				delete(r.taken, read.ID) // for the next poll that lists it
			}
		})
	}
}

// answer writes nothing once nobody waits, as nobody would remove it.
func (r *reader) answer(ctx context.Context, read source.Run) error {
	deadline, err := r.oneOffDeadline(ctx, read.Config)
	if errors.Is(err, errWithdrawn) {
		return nil
	} else if err != nil {
		return err
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	result := wire.Result{InstallID: r.journal.InstallID}
	if sealed, err := sealedFile(ctx, read); err != nil {
		result.ExitCode, result.Reason = 1, err.Error()
	} else {
		result.Outputs = map[string]json.RawMessage{wire.OutputSealedFile: wire.Quote(sealed)}
	}
	return r.Reporter.Send(ctx, r.client, r.Reporter.TargetOf(read.Config), result)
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
