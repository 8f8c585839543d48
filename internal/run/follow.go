package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// progressInterval is how often a wait looks whether the run has started, and whether it is still listed.
	progressInterval = 2 * time.Second
	// linesInterval is how often it looks for lines, for livelyTime after the last ones. Later it slows as any wait does.
	linesInterval = time.Second
	livelyTime    = 5 * time.Minute
	// reloadInterval is how often a wait looks for changes that others made to the run's record.
	reloadInterval = 10 * time.Second
)

var (
	// ErrStoppedWaiting is a wait that was interrupted. The run goes on.
	ErrStoppedWaiting = errors.New("stopped waiting; the run goes on")
	// ErrMachineGone is a run that was cancelled before it started, because its machine gives no sign of life.
	ErrMachineGone = errors.New("the run was not picked up")
)

// Observer hears of a run while it is followed.
type Observer interface {
	// Running is called once the run is seen to have started, which a short one may never be. progress has no output.
	Running(ctx context.Context, progress wire.Progress)
	// Printed gets each line of output once and in order, printable and with secrets hidden, or a line that says how
	// many were skipped. A Cancel after Follow calls it too.
	Printed(ctx context.Context, lines []string)
	// NotStarted is called now and then until the run starts, with what keeps it from that, if anything is known.
	NotStarted(ctx context.Context, obstacle string)
}

// nobody is the Observer of a Watch that has none.
type nobody struct{}

func (nobody) Running(context.Context, wire.Progress) {}
func (nobody) Printed(context.Context, []string)      {}
func (nobody) NotStarted(context.Context, string)     {}

// Watch says how to follow a run.
type Watch struct {
	Observer
	// Since is when the timeout began to count.
	Since time.Time
	// WhileMachineExists ends the wait with ErrMachineGone, where the channel can tell.
	WhileMachineExists bool
}

// follower is one call of Follow.
type follower struct {
	*Run
	Watch
	hideInputs           func(string) string
	progress             *wire.Progress
	lastLook, lastReload time.Time
	lastListed, lastLine time.Time
	lines                lineFeed
	// machine is nil for a server that reports no status.
	machine channel.Reporter
	// presence is nil unless the wait ends early for a machine that is gone.
	presence *presence
	boot     bootWatch
}

// Follow returns nil once the run has ended and its Record has the outcome, good or bad. At ctx's deadline it
// cancels the run, and so it does if the machine cannot start its agent. If ctx is cancelled, it returns
// ErrStoppedWaiting.
func (r *Run) Follow(ctx context.Context, watch Watch) error {
	if watch.Observer == nil {
		watch.Observer = nobody{}
	}
	now := time.Now()
	f := &follower{Run: r, Watch: watch, hideInputs: r.InputMask(ctx), lastLook: now, lastReload: now, lastListed: now}
	f.lines.hide, r.show = r.lineMask(ctx), f.showResult
	if f.machine, _ = r.Channel.(channel.Reporter); f.machine != nil && watch.WhileMachineExists {
		f.presence = &presence{pollInterval: f.machine.PollInterval(), lastSign: now}
	}
	err := openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		err := f.poll(ctx)
		for err == nil && r.Record.Pending() && time.Since(f.lastLine) < livelyTime && time.Since(now) > time.Minute {
			if err = openstack.Sleep(ctx, linesInterval); err == nil { // Wait's own pauses grow too long
				err = f.poll(ctx)
			}
		}
		if err != nil && ctx.Err() == nil && f.presence != nil {
			f.presence.lastSign = time.Now() // the machine may not reach the store either
		}
		if err == nil && r.Record.Pending() && f.machineIsGone(false) {
			err = ErrMachineGone
		}
		return !r.Record.Pending() || f.hasNoAgent(), err
	})
	switch {
	case !r.Record.Pending():
		return nil
	case err == nil:
		ctx, cancel := openstack.Grace(ctx)
		defer cancel()
		return r.Cancel(ctx, f.boot.fatalError())
	case errors.Is(ctx.Err(), context.Canceled):
		return ErrStoppedWaiting
	case ctx.Err() == nil && !errors.Is(err, ErrMachineGone):
		return err
	}
	return f.giveUp(ctx, err)
}

func (f *follower) machineIsGone(outOfTime bool) bool {
	return f.presence != nil && f.progress == nil && f.presence.isGone(time.Now(), outOfTime)
}

func (f *follower) hasNoAgent() bool {
	return f.progress == nil && f.boot.cannotStartAgent(f.InstanceID)
}

func (f *follower) poll(ctx context.Context) error {
	if f.Mailbox != nil {
		if err := f.Collect(ctx); err != nil || !f.Record.Pending() {
			return err
		}
		if since := time.Since(f.lastLook); since >= progressInterval || f.progress != nil && since >= linesInterval {
			f.look(ctx)
			if !f.boot.looked || f.boot.sawFatalError() { // it takes two statuses to believe a fatal error
				f.noteObstacle(ctx)
			}
		}
	}
	due := time.Since(f.lastReload) >= reloadInterval
	if due || f.Mailbox == nil {
		if err := f.Record.Reload(ctx); err != nil || !f.Record.Pending() {
			return err
		}
	}
	if due {
		f.lastReload = time.Now()
		f.noteObstacle(ctx)
	}
	if time.Since(f.lastListed) < progressInterval {
		return nil
	}
	f.lastListed = time.Now()
	return f.KeepListed(ctx)
}

// look reads the run's progress. That is only information, so a failure to get it ends nothing.
func (f *follower) look(ctx context.Context) {
	f.lastLook = time.Now()
	progress, err := f.Channel.Progress(ctx, *f.Mailbox)
	if progress != nil && f.progress == nil {
		f.Running(ctx, wire.Progress{StartedAt: progress.StartedAt, Hostname: terminal.Line(progress.Hostname)})
	}
	if progress != nil {
		f.progress = progress
		f.showLines(ctx, *progress)
	} else if f.presence != nil {
		status, statusErr := f.machine.Status(ctx)
		f.presence.observe(time.Now(), status, status != nil && f.Sent(status))
		if cmp.Or(err, statusErr) != nil && ctx.Err() == nil {
			f.presence.lastSign = time.Now() // it may have started
		}
	}
}

func (f *follower) showLines(ctx context.Context, report wire.Progress) {
	f.print(ctx, f.lines.next(report, time.Now()))
}

func (f *follower) showResult(ctx context.Context, result wire.Result) {
	f.print(ctx, f.lines.last(result, time.Now()))
}

// print shows no line of a config with sensitive outputs, which are known only at the end, if at all.
func (f *follower) print(ctx context.Context, lines []string) {
	switch {
	case len(lines) == 0:
		return
	case len(f.Sensitive) == 0:
		f.Printed(ctx, lines)
	case f.lastLine.IsZero():
		f.Printed(ctx, []string{hiddenOutput})
	}
	f.lastLine = time.Now()
}

// noteObstacle says why a run has not started.
func (f *follower) noteObstacle(ctx context.Context) {
	if f.progress != nil || f.machine == nil {
		return
	}
	if status, err := f.machine.Status(ctx); err == nil {
		f.boot.observe(status)
		f.NotStarted(ctx, f.obstacleIn(status))
	}
}

// tail returns the end of an unfinished run's output. Sensitive outputs are not known yet, so they cannot be masked in it.
func (f *follower) tail(output string) string {
	if len(f.Sensitive) > 0 && output != "" {
		return hiddenOutput
	}
	return LastLines(f.hideInputs(output))
}
