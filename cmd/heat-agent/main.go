//go:build linux

// Command heat-agent runs Heat software deployments on the machine that it is on.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/disk"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/inspect"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/stock"
)

// version is set by the linker.
var version = "dev"

const usage = `heat-agent runs Heat software deployments on this machine.

Usage:
  heat-agent run [--config FILE] [--state-dir DIR] [--once]   poll for deployments and run them
  heat-agent status [--state-dir DIR]                         say what the agent is doing, and why not
  heat-agent logs [--state-dir DIR] [NAME]                    print the output of the latest run, or of NAME
  heat-agent version

"heat-agent run --help" lists all options.
`

// Exit codes. 3 is what init scripts give for a service that is not running.
const (
	exitFailure    = 1
	exitUsage      = 2
	exitNotRunning = 3
)

type usageError struct{ error }

func main() {
	err := dispatch(os.Args[1:])
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
	case errors.Is(err, inspect.ErrNotRunning):
		os.Exit(exitNotRunning)
	case misused:
		fmt.Fprintf(os.Stderr, "heat-agent: %v\n\n%s", err, usage)
		os.Exit(exitUsage)
	default:
		fmt.Fprintln(os.Stderr, "heat-agent:", err)
		os.Exit(exitFailure)
	}
}

func dispatch(arguments []string) error {
	if len(arguments) == 0 {
		return usageError{errors.New("a command is needed")}
	}
	flags := flag.NewFlagSet("heat-agent "+arguments[0], flag.ContinueOnError)
	command, rest := arguments[0], arguments[1:]
	switch command {
	case "run":
		return run(flags, rest)
	case "status":
		stateDir, _, err := parse(flags, rest, false)
		if err != nil {
			return err
		}
		return inspect.PrintStatus(os.Stdout, stateDir)
	case "logs":
		stateDir, name, err := parse(flags, rest, true)
		if err != nil {
			return err
		}
		return inspect.PrintLog(os.Stdout, os.Stderr, stateDir, name)
	case disk.Subcommand: // the agent runs this itself
		if len(rest) != 1 {
			return usageError{errors.New("a mount point is needed")}
		}
		return disk.SyncOne(rest[0])
	case "version", "--version":
		fmt.Println("heat-agent", version)
	case "help", "--help", "-h":
		fmt.Print(usage)
	default:
		return usageError{fmt.Errorf("unknown command %q", command)}
	}
	return nil
}

// parse adds --state-dir, which all commands have, and reads the arguments. With takesName, one name may stand among them.
func parse(flags *flag.FlagSet, arguments []string, takesName bool) (stateDir, name string, err error) {
	flags.StringVar(&stateDir, "state-dir", "", "keep the journal and logs in `DIR` (default "+agent.SystemStateDir+" for root, else ~/.local/state/heat-agent)")
	flags.SetOutput(io.Discard)
	err = flags.Parse(arguments)
	if err == nil && takesName && flags.NArg() > 0 {
		name = flags.Arg(0)
		err = flags.Parse(flags.Args()[1:])
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Printf("Options of %s:\n", flags.Name())
		flags.SetOutput(os.Stdout)
		flags.PrintDefaults()
	case err != nil:
		err = usageError{err}
	case flags.NArg() > 0:
		err = usageError{fmt.Errorf("unexpected argument %q", flags.Arg(0))}
	case stateDir == "":
		stateDir, err = agent.DefaultStateDir()
	}
	return stateDir, name, err
}

func run(flags *flag.FlagSet, arguments []string) error {
	options, check, err := parseRun(flags, arguments)
	if err != nil {
		return err
	}
	// The agent mostly waits, and the machine's memory is for its real work.
	debug.SetGCPercent(25)
	runtime.GOMAXPROCS(min(2, runtime.NumCPU()))
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT)
	defer stop()
	// Neither a closed terminal nor a log reader that has gone may end the agent.
	// The signals are caught, since scripts would inherit their being ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGPIPE)
	if check {
		return agent.Check(ctx, options, os.Stdout)
	}
	if options.ConfigPath == "" {
		stock.ProtectBootMetadata(options.Root)
	}
	return agent.Run(ctx, options)
}

func parseRun(flags *flag.FlagSet, arguments []string) (options agent.Options, check bool, err error) {
	const rebootFlag = "reboot-command"
	options = agent.Options{Parts: parts, Version: version, Log: slog.New(slog.NewTextHandler(os.Stderr, nil))}
	flags.StringVar(&options.ConfigPath, "config", "", "read the configuration from `FILE` (default: the agent's own, Heat's boot metadata or os-collect-config's)")
	flags.BoolVar(&options.Once, "once", false, "run what is pending, deliver the results and stop")
	flags.BoolVar(&options.StatusOnly, "status-only", false, "poll and send the node's status, but start no run; for the time until cloud-init has ended")
	flags.BoolVar(&check, "check", false, "read the configuration, poll once and stop, running nothing")
	flags.StringVar(&options.InstanceIDFile, "instance-id-file", agent.DefaultInstanceIDFile, "read this machine's instance id from `FILE`")
	flags.StringVar(&options.BootIDFile, "boot-id-file", agent.DefaultBootIDFile, "tell one boot from the next by the content of `FILE`")
	flags.StringVar(&options.Root, "root", "/", "look for the configuration, cloud-init's result, SSH host keys, the stock agent's markers and local data under `DIR`")
	flags.StringVar(&options.SecretDir, "secret-dir", "", "keep the files of runs with secrets under `DIR`, a tmpfs (default /run or /dev/shm)")
	flags.DurationVar(&options.ScanInterval, "scan-interval", agent.DefaultScanInterval, "look for changes to installed files after each `DURATION`")
	flags.StringVar(&options.RebootCommand, rebootFlag, "", "reboot with the shell `COMMAND` when a run exits with 194 (default reboot if the state is in "+agent.SystemStateDir+", else none)")
	options.StateDir, _, err = parse(flags, arguments, false)
	if err != nil {
		return options, false, err
	}
	if options.ScanInterval <= 0 {
		return options, false, usageError{errors.New("--scan-interval must be more than 0")}
	}
	// An agent with another state directory is not the machine's own service, and must not reboot it unasked.
	given := false
	flags.Visit(func(f *flag.Flag) { given = given || f.Name == rebootFlag })
	if !given && options.StateDir == agent.SystemStateDir {
		options.RebootCommand = "reboot"
	}
	return options, check, nil
}
