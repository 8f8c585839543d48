package oneoff

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// visibleInterval is how often a caller whose command is not taken yet looks whether the node can see it.
	visibleInterval = 2 * time.Second
	// slowPickUp is when the user hears that a command is not taken yet.
	slowPickUp = 10 * time.Second
)

// caller is this side of the exchange that wire.CommandOffer describes.
type caller struct {
	Command
	offer       wire.CommandOffer
	key         *ecdh.PrivateKey
	pickUpLimit time.Duration
	printer     *printer

	// reply is the next one to write. Its Taker is zero until an agent has answered, and its Beat until one may have the order.
	reply wire.CommandReply
	// confirmed is the Received of the latest reply that the store has taken, which was at repliedAt.
	confirmed int64
	repliedAt time.Time
	// reportBeat is that of the latest report, which was first read at heardAt.
	reportBeat int64
	heardAt    time.Time
	// These say when the wait began, when output last came, and when the node's document was last looked at.
	began, activeAt, visibleAt time.Time
	// inBulk is set if the latest look found much output.
	inBulk bool

	// stopped says why this side has cancelled the command.
	stopped error
	// rest is the result's output, if that could be read.
	rest *wire.CommandOutput
}

// lookPause is short while an answer is likely. A command that prints for long costs a few requests a second, and a quiet one two.
func lookPause(waited, quiet time.Duration, inBulk bool) time.Duration {
	if inBulk {
		return 20 * time.Millisecond
	}
	return max(40*time.Millisecond, min(waited/30, 300*time.Millisecond), min(quiet/16, time.Second))
}

func (c *caller) isTaken() bool { return c.reply.Taker != wire.Taker{} }

// mayHaveStarted is false as long as no reply has been sent, even in vain.
func (c *caller) mayHaveStarted() bool { return c.reply.Beat > 0 }

// follow returns nil once the run has ended. If the command cannot go on, it cancels it.
func (c *caller) follow(ctx context.Context, started *run.Run) error {
	c.began, c.activeAt, c.visibleAt = time.Now(), time.Now(), time.Now()
	c.stopped = c.converse(ctx, started)
	if c.stopped == nil {
		return nil
	}
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	if err := started.Cancel(ctx, c.stopped.Error()); err != nil {
		return fmt.Errorf("%w, and could not be cancelled: %w", c.stopped, err)
	}
	return nil
}

// converse sits out the store's passing faults for as long as the machine would.
func (c *caller) converse(ctx context.Context, started *run.Run) error {
	workedAt := time.Now()
	for {
		err := c.step(ctx, started)
		switch {
		case !started.Record.Pending():
			return nil
		case errors.Is(ctx.Err(), context.Canceled):
			return ErrInterrupted
		case ctx.Err() != nil:
			return fmt.Errorf("the command %w before all of its output was read", ErrTimedOut)
		case err == nil:
			workedAt = time.Now()
		case !openstack.IsTransient(err) || time.Since(workedAt) > c.offer.Patience():
			return err
		default:
			c.heardAt = time.Now() // the machine may not have reached the store either
		}
		_ = openstack.Sleep(ctx, lookPause(time.Since(c.began), time.Since(c.activeAt), c.inBulk)) // the next step fails if ctx has ended
	}
}

func (c *caller) step(ctx context.Context, started *run.Run) error {
	if err := cmp.Or(ctx.Err(), c.printer.failure()); err != nil {
		return err
	}
	if err := c.readReport(ctx, started); err != nil {
		return err
	}
	if !c.isTaken() {
		return c.awaitTaker(ctx, started)
	}
	if err := c.sendReply(ctx, started); err != nil {
		return err
	}
	if err := started.Collect(ctx); err != nil {
		return err
	}
	if time.Since(c.heardAt) > c.offer.Patience() {
		return fmt.Errorf("the machine has sent nothing for %s, and may be down or cut off from the object store", c.offer.Patience())
	}
	return nil
}

// awaitTaker also looks for a result, since an agent may refuse the offer.
func (c *caller) awaitTaker(ctx context.Context, started *run.Run) error {
	waited := time.Since(c.began)
	if waited > c.pickUpLimit {
		status, _ := started.Channel.Status(ctx) // it only adds to the message
		return fmt.Errorf("%s %w within %s. %s", started.Name(ctx), ErrNoAnswer, c.pickUpLimit, explainSilence(status))
	}
	if waited > slowPickUp && c.Waiting != nil {
		c.Waiting()
		c.Waiting = nil
	}
	if time.Since(c.visibleAt) < visibleInterval {
		return nil
	}
	c.visibleAt = time.Now()
	err := started.Collect(ctx)
	if err != nil || !started.Record.Pending() {
		return err
	}
	return started.KeepVisible(ctx)
}

// readReport reads nothing while earlier output waits to be written. That is what holds the program up.
func (c *caller) readReport(ctx context.Context, started *run.Run) error {
	c.inBulk = false
	if c.printer.isBehind() {
		c.heardAt = time.Now()
		return nil
	}
	progress, err := started.Channel.Progress(ctx, *started.Mailbox)
	if err != nil || progress == nil || progress.Command == nil {
		return err
	}
	report := progress.Command
	if !c.isTaken() {
		if err := c.choose(report.Taker); err != nil {
			return err
		}
	}
	if report.Taker != c.reply.Taker || report.Beat <= c.reportBeat {
		return nil
	}
	c.reportBeat, c.heardAt = report.Beat, time.Now()
	if report.Output == "" {
		return nil
	}
	_, err = c.print(report.Output)
	return err
}

// choose gives the order to an agent.
func (c *caller) choose(taker wire.Taker) error {
	order := wire.CommandOrder{User: c.User, TimeoutMillis: c.Timeout.Milliseconds()}
	for _, arg := range c.Args {
		order.Args = append(order.Args, []byte(arg))
	}
	sealed, err := order.Seal(taker)
	if err != nil {
		return fmt.Errorf("sealing the command to the machine's key: %w", err)
	}
	c.reply.Taker, c.reply.Order = taker, sealed
	c.began, c.activeAt, c.heardAt = time.Now(), time.Now(), time.Now()
	return nil
}

func (c *caller) sendReply(ctx context.Context, started *run.Run) error {
	isDue := c.reply.Received-c.confirmed >= wire.ConfirmBytes || time.Since(c.repliedAt) > c.offer.BeatInterval()
	if !isDue {
		return nil
	}
	// A write that Ctrl-C cut off could land after the mailbox has been cleared.
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	c.reply.Beat++
	if err := started.Channel.Reply(ctx, *started.Mailbox, c.reply); err != nil {
		return err
	}
	c.confirmed, c.repliedAt = c.reply.Received, time.Now()
	return nil
}

// print passes on the part of some output that is new.
func (c *caller) print(sealed string) (wire.CommandOutput, error) {
	output, err := wire.OpenOutput(c.key, c.reply.Taker, sealed)
	if err != nil {
		return output, fmt.Errorf("reading the command's output: %w", err)
	}
	if output.Start < 0 || output.Start > c.reply.Received {
		return output, errors.New("the machine has left out a part of the command's output")
	}
	known := min(c.reply.Received-output.Start, int64(len(output.Frames)))
	fresh := output.Frames[known:]
	if len(fresh) > 0 {
		c.printer.add(fresh)
		c.reply.Received += int64(len(fresh))
		c.activeAt, c.inBulk = time.Now(), len(fresh) >= wire.ConfirmBytes
	}
	return output, nil
}

// printRest comes before the run's objects are removed, so that the user does not wait for that.
func (c *caller) printRest(outcome run.Outcome) {
	if outcome.Result == nil {
		return
	}
	rest, err := c.print(wire.Text(outcome.Result.Outputs[wire.OutputCommand]))
	if err == nil { // judge explains a result without output
		c.rest = &rest
	}
}

// explain adds to an error whether the command may have run.
func (c *caller) explain(err error) error {
	if c.mayHaveStarted() {
		return fmt.Errorf("%w\nHow the command ended is unknown, and output may be missing", err)
	}
	return fmt.Errorf("%w\nThe command was not started", err)
}

// judge is called once the printer has finished, or failed with printErr.
func (c *caller) judge(outcome run.Outcome, printErr error) (Exit, error) {
	reason := terminal.Printable(outcome.Reason)
	result := outcome.Result
	switch {
	case printErr != nil && c.rest != nil:
		return Exit{}, printErr
	case c.rest == nil && c.stopped != nil:
		return Exit{}, c.explain(c.stopped)
	case c.rest == nil && result != nil && result.ExitCode != 0 && result.Outcome == "":
		return Exit{}, errors.New(reason) // the agent has refused it
	case c.rest == nil && outcome.Ending == run.Succeeded:
		return Exit{}, c.explain(errors.New("the machine's answer is damaged"))
	case c.rest == nil:
		return Exit{}, c.explain(errors.New(reason))
	}

	var failure error
	switch {
	case result.Outcome == wire.Cancelled && c.stopped != nil:
		failure = fmt.Errorf("%w; the command was stopped", c.stopped)
	case result.Outcome == wire.TimedOut:
		failure = fmt.Errorf("the command %w after %s, and was stopped", ErrTimedOut, c.Timeout)
	case result.Outcome != "":
		failure = errors.New(reason)
	case result.ExitCode < 0 || result.ExitCode > 255:
		failure = fmt.Errorf("the machine gives the exit code %d, which no program can have", result.ExitCode)
	}
	if skipped := c.rest.Printed - c.printer.written(); skipped != 0 {
		failure = errors.Join(cmp.Or(failure, c.stopped), fmt.Errorf("the last %d bytes of the command's output were skipped", skipped))
	}
	if failure != nil {
		return Exit{}, failure
	}
	return Exit{Code: result.ExitCode, Reason: terminal.Printable(result.Reason), OutputOpen: result.Outputs[wire.OutputLeftOpen] != nil}, nil
}
