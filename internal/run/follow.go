package run

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// progressInterval is how often a wait looks whether the run has started, and whether it is still visible.
	progressInterval = 2 * time.Second
	// linesInterval is how often it looks for lines, for livelyTime after the last ones. Later it slows as any wait does.
	linesInterval = time.Second
	livelyTime    = 5 * time.Minute
	// reloadInterval is how often a wait looks for changes that others made to the run's record.
	reloadInterval = 10 * time.Second
	// goneInterval is how often a wait looks whether the machine of a run that has not started is gone.
	goneInterval = 10 * time.Second
)

var (
	// ErrStoppedWaiting is a wait that was interrupted. The run goes on.
	ErrStoppedWaiting = errors.New("stopped waiting; the run goes on")
	// ErrMachineGone is a run that was cancelled before it started, because its machine is gone.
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
	// WhileMachineExists ends the wait with ErrMachineGone if Nova had the machine and no longer has, or another
	// machine has taken its node. A machine that is only silent is waited for until the timeout.
	WhileMachineExists bool
}

// follower is one call of Follow.
type follower struct {
	*Run
	Watch
	hideInputs func(string) string
	// progress is nil until the run is seen to have started.
	progress *wire.Progress
	lines    lineFeed
	boot     bootWatch
	// These say when the wait began, and when each of its steps was last taken.
	began, lastLook, lastReload, lastKeptVisible time.Time
	// livelyUntil is livelyTime after the latest lines.
	livelyUntil time.Time
	// saidHidden is set once the Observer has been told that it gets no lines.
	saidHidden bool
	// nextGoneCheck is when to look whether the machine is gone, and gone says how it is known to be.
	nextGoneCheck time.Time
	gone          string
}

// Follow returns nil once the run has ended and its Record has the outcome, good or bad. At ctx's deadline it
// cancels the run, and so it does if the machine cannot start its agent. If ctx is cancelled, it returns
// ErrStoppedWaiting.
func (r *Run) Follow(ctx context.Context, watch Watch) error {
	f := r.newFollower(ctx, watch)
	r.show = f.showResult
	err := openstack.Wait(ctx, f.step)
	switch {
	case !r.Record.Pending():
		return nil
	case err == nil && f.gone != "":
		return f.excuse(ctx)
	case err == nil:
		ctx, cancel := openstack.Overtime(ctx)
		defer cancel()
		return r.Cancel(ctx, f.boot.fatalError())
	case errors.Is(ctx.Err(), context.Canceled):
		return ErrStoppedWaiting
	case ctx.Err() == nil:
		return err
	}
	return f.timeOut(ctx, err)
}

func (r *Run) newFollower(ctx context.Context, watch Watch) *follower {
	if watch.Observer == nil {
		watch.Observer = nobody{}
	}
	mask := r.Mask(ctx)
	now := time.Now()
	return &follower{
		Run: r, Watch: watch, hideInputs: mask.Stream, lines: lineFeed{hide: mask.lines},
		began: now, lastLook: now, lastReload: now, lastKeptVisible: now, livelyUntil: now, nextGoneCheck: now.Add(progressInterval),
	}
}

// step reports whether the wait is over.
func (f *follower) step(ctx context.Context) (bool, error) {
	for {
		if err := f.poll(ctx); err != nil {
			return false, err
		}
		if !f.Record.Pending() || f.hasNoAgent() || f.gone != "" {
			return true, nil
		}
		// After a minute the pauses of openstack.Wait grow too long for a run that is printing.
		if time.Since(f.began) < time.Minute || time.Now().After(f.livelyUntil) {
			return false, nil
		}
		if err := openstack.Sleep(ctx, linesInterval); err != nil {
			return false, err
		}
	}
}

func (f *follower) hasNoAgent() bool {
	return f.progress == nil && f.boot.cannotStartAgent(f.InstanceID)
}

// poll takes each step that is due, for as long as the run is pending.
func (f *follower) poll(ctx context.Context) error {
	for _, step := range []func(context.Context) error{f.readMailbox, f.reload, f.keepVisible, f.checkGone} {
		if err := step(ctx); err != nil {
			return err
		}
		if !f.Record.Pending() {
			break
		}
	}
	return nil
}

func (f *follower) readMailbox(ctx context.Context) error {
	if f.Mailbox == nil {
		return nil
	}
	if err := f.Collect(ctx); err != nil {
		return err
	}
	interval := progressInterval
	if f.progress != nil {
		interval = linesInterval
	}
	if !f.Record.Pending() || time.Since(f.lastLook) < interval {
		return nil
	}
	f.readProgress(ctx)
	if !f.boot.looked || f.boot.sawFatalError() { // it takes two statuses to believe a fatal error
		f.noteObstacle(ctx)
	}
	return nil
}

// readProgress returns no error, since progress is only information.
func (f *follower) readProgress(ctx context.Context) {
	f.lastLook = time.Now()
	progress, _ := f.Channel.Progress(ctx, *f.Mailbox)
	if progress == nil {
		return
	}
	if f.progress == nil {
		f.Running(ctx, wire.Progress{StartedAt: progress.StartedAt, Hostname: terminal.Line(progress.Hostname)})
	}
	f.progress = progress
	f.showLines(ctx, *progress)
}

// reload is done in every poll for a run with no mailbox, as only its Record can say how that ends.
func (f *follower) reload(ctx context.Context) error {
	due := time.Since(f.lastReload) >= reloadInterval
	if !due && f.Mailbox != nil {
		return nil
	}
	if err := f.Record.Reload(ctx); err != nil {
		return err
	}
	if due && f.Record.Pending() {
		f.lastReload = time.Now()
		f.noteObstacle(ctx)
	}
	return nil
}

func (f *follower) keepVisible(ctx context.Context) error {
	if time.Since(f.lastKeptVisible) < progressInterval {
		return nil
	}
	f.lastKeptVisible = time.Now()
	return f.KeepVisible(ctx)
}

// awaitsPickUp reports whether the run is known not to have started.
func (f *follower) awaitsPickUp() bool {
	return f.Mailbox != nil && f.progress == nil && f.Channel.Abilities().Reports
}

// checkGone goes on waiting for a machine about which nothing can be learnt just now.
func (f *follower) checkGone(ctx context.Context) error {
	if !f.WhileMachineExists || !f.awaitsPickUp() || time.Now().Before(f.nextGoneCheck) {
		return nil
	}
	gone, err := f.whyGone(ctx)
	LogFailure(ctx, "find out whether the machine is gone", err)
	f.nextGoneCheck = time.Now().Add(goneInterval)
	if gone == "" {
		return nil
	}
	progress, err := f.Channel.Progress(ctx, *f.Mailbox) // the machine may have been too busy with this run to answer
	if err == nil && progress == nil {
		f.gone = gone
	}
	return err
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
	case !f.saidHidden:
		f.saidHidden = true
		f.Printed(ctx, []string{hiddenOutput})
	}
	f.livelyUntil = time.Now().Add(livelyTime)
}

// noteObstacle says why a run has not started.
func (f *follower) noteObstacle(ctx context.Context) {
	if f.progress != nil || !f.Channel.Abilities().Reports {
		return
	}
	status, err := f.Channel.Status(ctx)
	if err == nil {
		f.boot.observe(status)
		f.NotStarted(ctx, f.obstacleIn(status))
	}
}

// tail returns the end of an unfinished run's output. Sensitive outputs are not known yet, so they cannot be masked in it.
func (f *follower) tail(output string) string {
	if len(f.Sensitive) > 0 && output != "" {
		return hiddenOutput
	}
	output = strings.TrimRight(output, "\uFFFD") // half a character arrives as that
	return LastLines(f.hideInputs(output))
}
