//go:build linux

package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// The verdicts of `run --check`. An agent reads them from the binary that is to replace it, so no release may change them.
const (
	verdictReady      = "heat-agent is ready"
	verdictPollFailed = "heat-agent could not poll"
)

const checkTimeout = time.Minute

// Check does what a start does, up to the first poll, without touching the state directory. It prints its verdict to out.
func Check(ctx context.Context, options Options, out io.Writer) error {
	from, _, err := options.openSource()
	if err != nil {
		return err
	}
	verdict := verdictReady
	if _, err = from.Fetch(ctx); err != nil {
		verdict = verdictPollFailed
	}
	_, _ = fmt.Fprintln(out, verdict) // a reader that has gone needs no verdict
	return err
}

// checkBinary has another agent binary read this agent's command line, configuration and document.
func checkBinary(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	output := newCapture(&runLog{}, wire.Result{})
	command := exec.CommandContext(ctx, path, slices.Insert(slices.Clone(os.Args[1:]), 1, "--check")...)
	command.Stdout, command.Stderr, command.WaitDelay = output.writer(&output.stdout), output.writer(&output.stderr), time.Second
	err := command.Run()
	stdout, _ := output.close()
	return judgeCheck(strings.TrimSpace(stdout), output.tail(), err)
}

// judgeCheck says why a binary failed its check, if it did. printed holds both of its streams.
func judgeCheck(verdict, printed string, exitErr error) error {
	if exitErr == nil && strings.Contains(printed, verdictReady) {
		return nil
	}
	err := fmt.Errorf("the new agent does not start: %w", cmp.Or(exitErr, errors.New("it did not say that it is ready")))
	if printed = strings.TrimSpace(strings.Replace(printed, verdictPollFailed+"\n", "", 1)); printed != "" {
		err = fmt.Errorf("%w: %.1000s", err, printed)
	}
	if verdict == verdictPollFailed {
		return transientError{err}
	}
	return err
}
