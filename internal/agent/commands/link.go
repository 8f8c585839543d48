//go:build linux

package commands

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/machine"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/pace"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/wanted"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// outputInterval is how often new output is sent, while there is little of it.
	outputInterval = 250 * time.Millisecond
	// The pause in a wait for a reply grows from shortestPause to longestPause.
	shortestPause = 20 * time.Millisecond
	longestPause  = 2 * time.Second
	// reportTimeout has room for a full report on a slow line.
	reportTimeout = time.Minute
)

var errAbandoned = errors.New("heatctl stopped answering, so the command was cancelled")

// link is the agent's side of the exchange with one command's caller. One goroutine uses it at a time.
type link struct {
	// requests is not ended by a cancellation, since a report that is cut off could land after the result.
	requests            context.Context
	client              *web.Client
	reportURL, replyURL string
	offer               wire.CommandOffer
	taker               wire.Taker
	startedAt           time.Time

	// beat counts the reports, and the latest one that the store took had the frames from sentStart to sentEnd.
	beat               int64
	reportedAt         time.Time
	sentStart, sentEnd int64
	// reply is the latest one. It was first read at heardAt, and last at listenedAt.
	reply               wire.CommandReply
	heardAt, listenedAt time.Time
}

func newLink(requests context.Context, client *web.Client, run wire.Config, taker wire.Taker) *link {
	return &link{
		requests: requests, client: client, reportURL: run.InputText(wire.InputProgressURL), replyURL: run.InputText(wire.InputReplyURL),
		offer: run.Extras().Command, taker: taker, startedAt: time.Now().UTC(), heardAt: time.Now(),
	}
}

func replyPause(waited time.Duration) time.Duration {
	return min(max(waited/8, shortestPause), longestPause)
}

// awaitOrder returns the first reply, and answers the offer unless there is one already.
func (l *link) awaitOrder(ctx context.Context) (wire.CommandReply, error) {
	if l.reply.Beat > 0 {
		return l.reply, nil
	}
	began := time.Now()
	for ctx.Err() == nil {
		if l.reportedAt.IsZero() {
			_ = l.report(wire.CommandOutput{}) // the next round tries again
		}
		pace.Sleep(ctx, replyPause(time.Since(began)))
		err := l.listen(ctx)
		if time.Since(began) > l.offer.Patience() { // also after an outage, since nobody expects so late a start
			return wire.CommandReply{}, errAbandoned
		}
		if err == nil && l.reply.Beat > 0 {
			return l.reply, nil
		}
	}
	return wire.CommandReply{}, context.Cause(ctx)
}

// stream returns nil once the program has exited, and the output that is not confirmed fits a result.
func (l *link) stream(ctx context.Context, output *backlog, exited <-chan struct{}) error {
	hasExited := false
	pause := outputInterval
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-exited:
			hasExited, exited = true, nil
		case <-time.After(pause):
		}
		if hasExited && output.size() <= wire.MaxResultFrames {
			return nil
		}
		err := l.exchange(ctx, output)
		switch {
		case errors.Is(err, errAbandoned) || errors.Is(err, wanted.ErrCancelled):
			return err
		case err != nil:
			pause = min(longestPause, l.offer.BeatInterval())
		case l.awaitsConfirmation():
			pause = replyPause(time.Since(l.reportedAt))
		default:
			pause = outputInterval
		}
	}
}

func (l *link) awaitsConfirmation() bool { return l.sentEnd-l.reply.Received >= wire.ConfirmBytes }

// exchange reads the reply and sends a report, if each is due. No report goes long after a reply was last read, so
// none lands after a caller that got no answer to its cancellation has tidied up.
func (l *link) exchange(ctx context.Context, output *backlog) error {
	beat := l.offer.BeatInterval()
	if l.awaitsConfirmation() || time.Since(l.listenedAt) > beat/2 {
		if err := l.listen(ctx); err != nil {
			return err
		}
		output.confirm(l.reply.Received)
	}
	next := output.oldest(wire.MaxReportFrames)
	hasNews := next.Start+int64(len(next.Frames)) > l.sentEnd
	// The caller would fetch such a report again and again.
	isLargeAndStale := next.Start-l.sentStart >= wire.ConfirmBytes
	beatIsDue := time.Since(l.reportedAt) > beat
	if beatIsDue || (hasNews || isLargeAndStale) && !l.awaitsConfirmation() {
		return l.report(next)
	}
	return nil
}

func (l *link) report(output wire.CommandOutput) (err error) {
	l.beat++
	report := wire.CommandReport{Taker: l.taker, Beat: l.beat}
	if len(output.Frames) > 0 {
		report.Output, err = output.Seal(l.offer, l.taker)
		if err != nil {
			return err
		}
	}
	progress := wire.Progress{StartedAt: l.startedAt, Hostname: machine.Hostname(), Command: &report}
	if err := l.client.PutJSON(l.requests, l.reportURL, progress, reportTimeout); err != nil {
		return err
	}
	l.reportedAt = time.Now()
	l.sentStart, l.sentEnd = output.Start, output.Start+int64(len(output.Frames))
	return nil
}

// listen reads the latest reply. It returns errAbandoned if there has been no new one for too long.
func (l *link) listen(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, web.StoreTimeout)
	defer cancel()
	answer, err := l.client.Do(ctx, web.Request{
		Method: http.MethodGet, URL: l.replyURL, Header: map[string]string{"X-Newest": "true"}, Limit: wire.MaxReplyBytes, Fresh: true,
	})
	isMissing := web.Code(err) == http.StatusNotFound
	if isMissing && l.reply.Beat > 0 {
		return wanted.ErrCancelled
	}
	if err != nil && !isMissing {
		l.heardAt = time.Now() // an outage of the store is no reason to stop a command
		return err
	}
	l.listenedAt = time.Now()
	var reply wire.CommandReply
	if json.Unmarshal(answer.Body, &reply) == nil && reply.Beat > l.reply.Beat {
		l.reply, l.heardAt = reply, time.Now()
	}
	if time.Since(l.heardAt) > l.offer.Patience() {
		return errAbandoned
	}
	return nil
}
