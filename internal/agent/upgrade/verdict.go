//go:build linux

package upgrade

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/output"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// The verdicts of `run --check`. An agent reads them from the binary that is to replace it, so no release may change them.
const (
	VerdictReady      = "heat-agent is ready"
	VerdictPollFailed = "heat-agent could not poll"
)

const checkTimeout = time.Minute

// checkBinary has another agent binary read this agent's command line, configuration and document.
func checkBinary(ctx context.Context, binary string) error {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	capture := output.NewCapture(&output.Log{}, wire.Result{})
	arguments := slices.Insert(slices.Clone(os.Args[1:]), 1, "--check")
	command := exec.CommandContext(ctx, binary, arguments...)
	command.Stdout = capture.Stdout()
	command.Stderr = capture.Stderr()
	command.WaitDelay = time.Second
	err := command.Run()
	stdout, _ := capture.Close()
	return judgeCheck(strings.TrimSpace(stdout), capture.Tail(), err)
}

// judgeCheck says why a binary failed its check, if it did. printed holds both of its streams.
func judgeCheck(verdict, printed string, exitErr error) error {
	if exitErr == nil && strings.Contains(printed, VerdictReady) {
		return nil
	}
	err := fmt.Errorf("the new agent does not start: %w", cmp.Or(exitErr, errors.New("it did not say that it is ready")))
	detail := strings.TrimSpace(strings.Replace(printed, VerdictPollFailed+"\n", "", 1))
	if detail != "" {
		err = fmt.Errorf("%w: %.1000s", err, detail)
	}
	if verdict == VerdictPollFailed {
		return transientError{err}
	}
	return err
}
