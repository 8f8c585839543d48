// Command heatctl works on a project's nodes without SSH or Terraform state. It is a front end, and decides nothing
// that the provider would have to decide too.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// version is set by the linker.
var version = "dev"

const (
	exitFailed = 1
	// exitInterrupted is what a shell gives for Ctrl-C.
	exitInterrupted = 130
)

// exitError ends heatctl with a code. If it has no err, nothing is printed.
type exitError struct {
	code int
	err  error
}

func (e exitError) Unwrap() error { return e.err }

func (e exitError) Error() string {
	if e.err == nil {
		return ""
	}
	return e.err.Error()
}

func main() {
	// The first signal cancels ctx, so that a command can tidy up. A second one ends the program.
	ctx, stop := signal.NotifyContext(context.Background(), endingSignals()...)
	context.AfterFunc(ctx, stop)
	// With this a closed pipe is an error of the write, and does not end the program before it has tidied up.
	signal.Ignore(syscall.SIGPIPE)
	os.Exit(execute(ctx, &app{stdout: os.Stdout, stderr: os.Stderr}, os.Args[1:]))
}

// endingSignals leaves out the end of the terminal under nohup.
func endingSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}

// execute returns the exit code.
func execute(ctx context.Context, a *app, args []string) int {
	root := newRootCommand(a)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if err.Error() != "" {
		fmt.Fprintln(a.stderr, "heatctl:", terminal.Printable(err.Error()))
	}
	if exit, chosen := errors.AsType[exitError](err); chosen {
		return exit.code
	}
	if ctx.Err() != nil {
		return exitInterrupted
	}
	return exitFailed
}
