package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
)

const (
	defaultRunTimeout  = time.Hour
	shortestRunTimeout = time.Second
	longestRunTimeout  = 24 * time.Hour

	// These are the codes that timeout(1), a shell and ssh give.
	exitTimedOut   = 124
	exitClosedPipe = 141
	exitNotRun     = 255
)

const runHelp = `Run a command as root now, beside whatever else runs on the nodes. Ctrl-C cancels it.

The arguments reach the program as they are, with no shell, and it has no standard input.

On one node, heatctl passes both streams on unchanged and exits with the command's code. Its own codes are 124 for the
timeout, 130 for Ctrl-C, and 255 for any other failure. A terminal gets the text without control characters.

On several, each line starts with its node's name, and a summary goes to standard error. The code is 1 if any failed.`

const runExamples = `  heatctl run web-1 -- journalctl -u nginx -n 50
  heatctl run 'web-*' -- sh -c 'df -h / | tail -n 1'
  heatctl run 'web-*' --batch-size 1 --reason INC-42 -- systemctl restart shop`

type runFlags struct {
	user                   string
	timeout                time.Duration
	batchSize, maxFailures int
}

func newRunCommand(a *app) *cobra.Command {
	var flags runFlags
	command := &cobra.Command{
		Use:     "run NODES [flags] -- COMMAND [ARGUMENT...]",
		Short:   "Run a command now, with live output",
		Long:    runHelp,
		Example: runExamples,

		ValidArgsFunction: a.completeNodes,
		RunE: func(command *cobra.Command, args []string) error {
			return withRunCode(command.Context(), a.run(command, flags, args))
		},
	}
	command.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return exitError{exitNotRun, usageError(command, fmt.Errorf("%w; the command and its own flags go after --", err))}
	})
	set := command.Flags()
	set.StringVar(&flags.user, "user", "", "run as the user with this `NAME` or uid, in their home")
	set.DurationVar(&flags.timeout, "timeout", defaultRunTimeout, "stop the command after this `DURATION`, from 1s to 24h")
	set.IntVar(&flags.batchSize, "batch-size", 0, fmt.Sprintf("run on `N` nodes, wait for them, and so on (default: all, %d at a time)", fleet.MaxRunsAtOnce))
	set.IntVar(&flags.maxFailures, "max-failures", 0, "start on no further node once more than `N` have failed (default: 0 with --batch-size, else no limit)")
	a.addReasonFlag(command)
	return command
}

func (f runFlags) check(command *cobra.Command, args []string) error {
	switch {
	case command.ArgsLenAtDash() != 1 || len(args) < 2:
		return fmt.Errorf("usage: %s", command.UseLine())
	case f.timeout < shortestRunTimeout || f.timeout > longestRunTimeout:
		return errors.New("--timeout must be from 1s to 24h")
	case command.Flags().Changed("batch-size") && f.batchSize < 1:
		return errors.New("--batch-size must be at least 1")
	case f.maxFailures < 0:
		return errors.New("--max-failures must be at least 0")
	case command.Flags().Changed("user") && f.user == "":
		return errors.New("--user is empty; leave it out to run as root")
	}
	return oneoff.CheckArgs(args[1:])
}

// pace tries every node unless the user has asked for care, since a command that only looks may well fail on some.
func (f runFlags) pace(command *cobra.Command, nodes int) fleet.Pace {
	if f.batchSize > 0 {
		return fleet.Pace{BatchSize: f.batchSize, MaxFailures: f.maxFailures}
	}
	if command.Flags().Changed("max-failures") {
		return fleet.Pace{BatchSize: nodes, MaxFailures: f.maxFailures}
	}
	return fleet.Pace{BatchSize: nodes, MaxFailures: nodes}
}

func (a *app) run(command *cobra.Command, flags runFlags, args []string) error {
	ctx := command.Context()
	if err := flags.check(command, args); err != nil {
		return usageError(command, err)
	}
	opened, nodes, err := a.selectNodes(ctx, args)
	if err != nil {
		return err
	}
	channels := opened.Nodes.Channels()
	request := oneoff.Command{Args: args[1:], User: flags.user, Timeout: flags.timeout}
	if len(nodes) == 1 {
		return a.runOnOne(ctx, channels, nodes[0], request)
	}
	return a.runOnSeveral(ctx, nodes, flags.pace(command, len(nodes)), request, func(ctx context.Context, request oneoff.Command) (oneoff.Exit, error) {
		return oneoff.RunCommand(ctx, channels, request)
	})
}

func (a *app) runOnOne(ctx context.Context, channels *channel.Channels, target *node.Node, request oneoff.Command) error {
	stdout, stderr := forReader(a.stdout), forReader(a.stderr)
	request.ServerID, request.Stdout, request.Stderr = target.ID, stdout, stderr
	request.Waiting = a.sayWaiting(target)
	exit, err := oneoff.RunCommand(ctx, channels, request)
	if ctx.Err() == nil { // otherwise a write may still be waiting
		err = errors.Join(err, stdout.Close(), stderr.Close(), a.checkOutputEnded(exit, a.stderr))
	}
	const cannotRun, notFound = 126, 127
	neverStarted := exit.Code == cannotRun || exit.Code == notFound
	switch {
	case err != nil || exit.Code == 0:
		return err
	case exit.Reason != "" && (neverStarted || isTerminal(a.stderr)):
		return exitError{exit.Code, errors.New(exit.Reason)}
	}
	return exitError{code: exit.Code}
}

// checkOutputEnded fails a command whose output may lack its end, unless a person reads that, who gets a note.
func (a *app) checkOutputEnded(exit oneoff.Exit, notes io.Writer) error {
	if !exit.OutputOpen {
		return nil
	}
	err := fmt.Errorf("the command exited with code %d, but a process that it started still has its output open, and what that prints is skipped. "+
		"Wait for it in the command, or redirect both of its streams", exit.Code)
	if !isTerminal(a.stdout) {
		return err
	}
	fmt.Fprintln(notes, "heatctl:", err)
	return nil
}

// sayWaiting returns nil unless a person is watching.
func (a *app) sayWaiting(target *node.Node) func() {
	if !isTerminal(a.stderr) {
		return nil
	}
	return func() { fmt.Fprintf(a.stderr, "heatctl: %s has not taken the command yet\n", cell(target.Name)) }
}

// withRunCode keeps heatctl's own failures apart from the usual codes of a command.
func withRunCode(ctx context.Context, err error) error {
	_, hasCode := errors.AsType[exitError](err)
	switch {
	case err == nil || hasCode:
		return err
	case isClosedPipe(err):
		return exitError{code: exitClosedPipe}
	case ctx.Err() != nil:
		return exitError{exitInterrupted, err}
	case errors.Is(err, oneoff.ErrTimedOut):
		return exitError{exitTimedOut, err}
	}
	return exitError{exitNotRun, err}
}
