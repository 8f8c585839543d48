package oneoff

import (
	"cmp"
	"context"
	"crypto/ecdh"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// pickUpTime is how long a machine has to take a command, beyond the time that it may take to see it.
	pickUpTime = 30 * time.Second
	// commandPatience is the default Patience. It outlasts a VPN that has to connect again.
	commandPatience = 2 * time.Minute
)

var (
	// ErrTimedOut is a command that its machine has stopped at the timeout.
	ErrTimedOut = errors.New("timed out")
	// ErrInterrupted is a command whose context was cancelled.
	ErrInterrupted = errors.New("interrupted")
)

// Command is a program to run on a node now, beside whatever else runs there.
type Command struct {
	ServerID string
	// Args reach the program as they are. The first is its name or path.
	Args []string
	// User is empty for the agent's own, which is root.
	User string
	// Timeout counts from the program's start.
	Timeout time.Duration
	// Stdout and Stderr get the program's bytes, one write at a time. While a write waits, so does the program. If one
	// fails, the command is cancelled.
	Stdout, Stderr io.Writer
	// Waiting, if set, is called once if the machine is slow to take the command.
	Waiting func()
	// Patience, if set, is how long the command goes on without this process, and this process without the machine.
	Patience time.Duration
}

// Exit is how a program ended by itself.
type Exit struct {
	// Code is from 0 to 255, as a shell would give it.
	Code int
	// Reason is set if the program could not be started, or a signal ended it.
	Reason string
	// OutputOpen means that a child of the program still held a stream some seconds later. What it prints then is lost.
	OutputOpen bool
}

// CheckArgs refuses what cannot be the Args of a Command.
func CheckArgs(args []string) error {
	if len(args) == 0 || args[0] == "" {
		return errors.New("the command has no program")
	}
	size := 0
	for _, arg := range args {
		size += len(arg) + 1
	}
	if size > wire.MaxArgsBytes {
		return fmt.Errorf("the command takes %d bytes with its arguments, and the limit is %d", size, wire.MaxArgsBytes)
	}
	return nil
}

// RunCommand returns no error only if the program has ended by itself, and all that was read from it is written. The arguments
// and the output pass through the store sealed, to keys that never leave the two processes.
func RunCommand(ctx context.Context, channels *channel.Channels, command Command) (Exit, error) {
	if err := CheckArgs(command.Args); err != nil {
		return Exit{}, err
	}
	server, err := Find(ctx, channels, command.ServerID)
	if err != nil {
		return Exit{}, err
	}
	pickUpLimit := pickUpTime + 2*server.Channel.PollInterval()
	if err := checkTakesCommands(ctx, server, pickUpLimit); err != nil {
		return Exit{}, err
	}
	key, err := ecdh.X25519().GenerateKey(nil)
	if err != nil {
		return Exit{}, err
	}
	patience := cmp.Or(command.Patience, commandPatience)
	offer := wire.CommandOffer{PublicKey: wire.EncodePublicKey(key.PublicKey()), PatienceMillis: patience.Milliseconds()}
	caller := &caller{Command: command, offer: offer, key: key, pickUpLimit: pickUpLimit, printer: startPrinter(command.Stdout, command.Stderr)}

	// The machine holds the program to its timeout. This one only ends a wait for a reader of the output.
	limited, cancel := context.WithTimeout(ctx, pickUpLimit+command.Timeout+patience)
	defer cancel()
	outcome, err := runOn(limited, server, caller.request(), caller.follow)
	printErr := caller.printer.finish(ctx)
	if err != nil {
		return Exit{}, caller.explain(err)
	}
	return caller.judge(outcome, printErr)
}

// checkTakesCommands waits only for an upgrade, since whoever gives a command is waiting too.
func checkTakesCommands(ctx context.Context, server run.Server, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	status, err := server.Channel.Status(ctx)
	if err != nil {
		return err
	}
	if status == nil || status.AgentVersion == "" {
		return fmt.Errorf("%s has no agent to take the command. %s", server.Name(ctx), server.WhySilent(ctx))
	}
	return server.Require(ctx, []wire.Feature{wire.FeatureCommands})
}

// request has nothing of the command but its program's name. An agent that does not know its Extras refuses it.
func (c *caller) request() Request {
	about := history.Command(c.Args[0])
	config := wire.Config{Group: wire.GroupScript, Config: wire.Quote(""), Outputs: []wire.Output{{Name: wire.OutputCommand}, {Name: wire.OutputLeftOpen}}}
	source := softwareconfig.Source{Config: config}.WithExtras(wire.Extras{Command: c.offer})
	return Request{ServerID: c.ServerID, Name: cmp.Or(about.Name, "a command"), About: about, Content: softwareconfig.Content{Source: source}, ended: c.printRest}
}
