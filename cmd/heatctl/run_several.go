package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// commandRunner is oneoff.RunCommand.
type commandRunner func(context.Context, oneoff.Command) (oneoff.Exit, error)

// turn is one node's part of a command on several.
type turn struct {
	node  *node.Node
	tried bool
	exit  oneoff.Exit
	err   error
}

func (t turn) failed() bool { return t.err != nil || t.exit.Code != 0 }

func (a *app) runOnSeveral(ctx context.Context, nodes []*node.Node, pace fleet.Pace, request oneoff.Command, runCommand commandRunner) error {
	// Output that cannot be written ends the command everywhere.
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var wholeLines sync.Mutex
	turns := make([]turn, len(nodes))
	for i, target := range nodes {
		turns[i].node = target
	}
	pace.Each(running, len(turns), func(ctx context.Context, i int) (failed bool) {
		turn, request := &turns[i], request
		stdout := newLineWriter(a.stdout, cell(turn.node.Name), &wholeLines, stop)
		stderr := newLineWriter(a.stderr, cell(turn.node.Name), &wholeLines, stop)
		request.ServerID, request.Stdout, request.Stderr = turn.node.ID, stdout, stderr
		request.Waiting = a.sayWaiting(turn.node)
		turn.tried = true
		turn.exit, turn.err = runCommand(ctx, request)
		if ctx.Err() == nil { // otherwise a write may still be waiting
			turn.err = errors.Join(turn.err, stdout.Close(), stderr.Close(), a.checkOutputEnded(turn.exit, stderr))
		}
		return turn.failed()
	})
	stopped := context.Cause(running)
	if isClosedPipe(stopped) {
		return stopped
	}
	summary, allSucceeded := summarise(turns)
	fmt.Fprint(a.stderr, summary)
	switch {
	case ctx.Err() != nil:
		return exitError{code: exitInterrupted}
	case stopped != nil:
		return fmt.Errorf("writing the output: %w", stopped)
	case !allSucceeded:
		return exitError{code: exitFailed}
	}
	return nil
}

// summarise has a line for each node that failed, one for those that were not tried, and a count.
func summarise(turns []turn) (summary string, allSucceeded bool) {
	var text strings.Builder
	var untried []string
	succeeded, failed := 0, 0
	for _, turn := range turns {
		switch {
		case !turn.tried:
			untried = append(untried, cell(turn.node.Name))
		case turn.failed():
			failed++
			fmt.Fprintf(&text, "heatctl: %s failed: %s\n", cell(turn.node.Name), turn.failure())
		default:
			succeeded++
		}
	}
	count := fmt.Sprintf("heatctl: %d of %d nodes succeeded", succeeded, len(turns))
	if failed > 0 {
		count += fmt.Sprintf(", %d failed", failed)
	}
	if len(untried) > 0 {
		fmt.Fprintf(&text, "heatctl: not tried: %s\n", strings.Join(untried, ","))
		count += fmt.Sprintf(", %d not tried", len(untried))
	}
	return text.String() + count + "\n", succeeded == len(turns)
}

// failure indents its further lines, so that a machine's words cannot pass for another line of the summary.
func (t turn) failure() string {
	text := fmt.Sprintf("exit code %d", t.exit.Code)
	if t.err != nil {
		text = t.err.Error()
	} else if t.exit.Reason != "" {
		text += ": " + t.exit.Reason
	}
	return strings.TrimSpace(terminal.Indent(terminal.Printable(text)))
}
