//go:build linux

package output

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// New lines are sent within linesInterval. Any other change, such as that of a progress bar, within progressInterval.
	linesInterval    = 500 * time.Millisecond
	progressInterval = 2 * time.Second
	// lastReportTimeout is how long a report may hold up a run that has ended.
	lastReportTimeout = 5 * time.Second
	// repeatTime is how long reports go on holding a line, for a provider that is slow to look.
	repeatTime = 15 * time.Second
)

// Progress reports one run's start and output.
type Progress struct {
	Client *web.Client
	// URL is empty if nobody reads the run's progress.
	URL       string
	StartedAt time.Time
}

// Start reports the run's start, and then its output as it changes. The returned function waits a little for
// a request in flight, which could otherwise land after the result and leave an object that nobody removes.
func (p Progress) Start(ctx context.Context, capture *Capture) (stop func()) {
	if p.URL == "" {
		return func() {}
	}
	if strings.HasSuffix(p.URL, wire.LinesWanted) {
		capture.wantLines()
	}
	requests, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	running, end := context.WithCancel(ctx)
	var worker sync.WaitGroup
	worker.Go(func() {
		sender := progressSender{Progress: p, capture: capture}
		for {
			pause := sender.report(requests)
			pace.Sleep(running, pace.Jitter(pause))
			if running.Err() != nil {
				return
			}
		}
	})
	return func() {
		end()
		timer := time.AfterFunc(lastReportTimeout, cutOff)
		worker.Wait()
		timer.Stop()
		cutOff()
	}
}

// SendLast reports what a run printed just before a reboot, which would otherwise show only after it.
func (p Progress) SendLast(ctx context.Context, lines wire.Lines) {
	if lines.Text == "" {
		return
	}
	tail := NewTail(progressTailBytes)
	tail.add([]byte(lines.Text))
	progress := wire.Progress{StartedAt: p.StartedAt, Hostname: machine.Hostname(), Tail: tail.String(), Lines: lines}
	_ = p.Client.PutJSON(ctx, p.URL, progress, lastReportTimeout) // the first report after the reboot repeats them
}

// progressSender remembers what the store has been sent.
type progressSender struct {
	Progress
	capture  *Capture
	accepted wire.Progress
	triedAt  time.Time
	sent     []sentLines
}

// sentLines is a report that the store has taken, with the bytes of lines that the run had printed by then.
type sentLines struct {
	at      time.Time
	printed int64
}

// report sends the progress if it is due, and returns the pause before the next look.
func (s *progressSender) report(ctx context.Context) time.Duration {
	for len(s.sent) > 0 && time.Since(s.sent[0].at) > repeatTime {
		s.capture.forgetLines(s.sent[0].printed)
		s.sent = s.sent[1:]
	}
	lines, printed := s.capture.linesSoFar()
	progress := wire.Progress{StartedAt: s.StartedAt, Hostname: machine.Hostname(), Tail: s.capture.Tail(), Lines: lines}
	hasNewLines := lines != s.accepted.Lines
	changeIsDue := progress != s.accepted && time.Since(s.triedAt) >= progressInterval
	if !hasNewLines && !changeIsDue {
		return linesInterval
	}
	s.triedAt = time.Now()
	if err := s.Client.PutJSON(ctx, s.URL, progress, web.StoreTimeout); err != nil {
		return progressInterval
	}
	s.accepted = progress
	s.sent = append(s.sent, sentLines{at: time.Now(), printed: printed})
	if hasNewLines { // the first lines come promptly, and a run that keeps printing costs one request a second
		return 2 * linesInterval
	}
	return linesInterval
}
