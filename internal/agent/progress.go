//go:build linux

package agent

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/journal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// New lines are sent within linesInterval. Any other change, such as that of a progress bar, within progressInterval.
	linesInterval    = 500 * time.Millisecond
	progressInterval = 2 * time.Second
	progressTimeout  = 5 * time.Second
	// repeatTime is how long reports go on holding a line, for a provider that is slow to look.
	repeatTime = 15 * time.Second
)

// sentLines is a report that the store has taken, with the bytes of lines that the run had printed by then.
type sentLines struct {
	at      time.Time
	printed int64
}

// sendProgress reports a run's start to address, and then its output as it changes. The returned function waits for
// a request in flight, which could otherwise land after the result and leave an object that nobody removes.
func (a *agent) sendProgress(ctx context.Context, address string, startedAt time.Time, output *capture) (stop func()) {
	if address == "" {
		return func() {}
	}
	if strings.HasSuffix(address, wire.LinesWanted) {
		output.wantLines()
	}
	ctx, cancel := context.WithCancel(ctx)
	var sender sync.WaitGroup
	sender.Go(func() {
		var accepted wire.Progress
		var sent []sentLines
		var tried time.Time
		for pause := time.Duration(0); tried.IsZero() || sleep(ctx, jitter(pause)); {
			for ; len(sent) > 0 && time.Since(sent[0].at) > repeatTime; sent = sent[1:] {
				output.forgetLines(sent[0].printed)
			}
			progress := wire.Progress{StartedAt: startedAt, Hostname: hostname(), Tail: output.tail()}
			var printed int64
			progress.Lines, printed = output.linesSoFar()
			if pause = linesInterval; progress == accepted || progress.Lines == accepted.Lines && time.Since(tried) < progressInterval {
				continue
			}
			tried = time.Now()
			if a.client.PutJSON(context.WithoutCancel(ctx), address, progress, progressTimeout) != nil {
				pause = progressInterval
				continue
			}
			// The first lines come promptly, and a run that keeps printing costs one request a second.
			if progress.Lines != accepted.Lines {
				pause = 2 * linesInterval
			}
			accepted, sent = progress, append(sent, sentLines{time.Now(), printed})
		}
	})
	return func() {
		cancel()
		sender.Wait()
	}
}

// sendLastLines reports what a run printed just before a reboot, which would otherwise show only after it.
func (a *agent) sendLastLines(ctx context.Context, run wire.Config, record journal.Record) {
	lines := record.Result.Lines
	if lines.Text == "" {
		return
	}
	tail := tailBuffer{limit: progressTailBytes}
	tail.add([]byte(lines.Text))
	progress := wire.Progress{StartedAt: record.StartedAt, Hostname: hostname(), Tail: tail.String(), Lines: lines}
	_ = a.client.PutJSON(ctx, run.InputText(wire.InputProgressURL), progress, progressTimeout) // the first report after the reboot repeats them
}
