// Package channel is how a run reaches a server, and how its result comes back. Every channel has every method, and
// says in its Abilities which of them do anything, so callers never ask which kind it is.
package channel

import (
	"context"
	"errors"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ErrGone is a node or a stack's server that does not exist.
var ErrGone = errors.New("there is no such node or server")

// IgnoreGone is for reads and deletes, which have nothing to do on a server that is gone.
func IgnoreGone(err error) error {
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}

// Abilities say what a channel can do beyond carrying a run and its result.
type Abilities struct {
	// Publishes means that the server sees a run only from Deliver until Withdraw. Otherwise Heat itself delivers, and
	// the server sees the config of each of its deployments, even one that has ended.
	Publishes bool
	// Reports means that the machine has a Status, and says when a run has started. Otherwise silence means nothing.
	Reports bool
	// Files means that the server can fetch files from the project's store.
	Files bool
	// OneOffs means that the server can be given a run with no deployment.
	OneOffs bool
}

// Channel carries runs to one server and their results back. One goroutine uses it at a time, except that Clear,
// RecentStatus, NoteInstance and NoteEnd may run beside another call.
type Channel interface {
	Abilities() Abilities
	// Describe names the server in a message. It fails with ErrGone if there is no such server.
	Describe(ctx context.Context) (string, error)
	// Archive returns the channel's own copy of its deployments, if it keeps one.
	Archive() (Archive, bool)

	Mail
	Delivery
	Machine
	History

	// FilesURL returns the wire.Delivery.FilesURL for a set of a filestore.Owner, and whether that has packs. It needs Abilities.Files.
	FilesURL(ctx context.Context, owner, manifest string, expires time.Time) (url string, packed bool, err error)
	// AddOneOff stores a run that has no deployment, with its Delivery.WantedURL. It needs
	// Abilities.OneOffs. The caller looks for the result until the run's timeout. If it is killed, a later Sweep removes the run.
	AddOneOff(ctx context.Context, box Mailbox, run wire.Config) error
	// RemoveOneOff leaves the mailbox to Clear, and the document to Withdraw.
	RemoveOneOff(ctx context.Context, box Mailbox) error
	// Parts is for a fetch that AddOneOff has stored.
	Parts(box Mailbox) Parts
}

// Mail is the part of a Channel that keeps each run's mailbox.
type Mail interface {
	// Open makes a mailbox for a new run with this name, and returns the inputs that tell an agent how to use it.
	Open(ctx context.Context, name string, expires time.Time) (Mailbox, []wire.Input, error)
	// Result and Progress are nil until the agent has sent them.
	Result(ctx context.Context, box Mailbox) (*wire.Result, error)
	Progress(ctx context.Context, box Mailbox) (*wire.Progress, error)
	Cancel(ctx context.Context, box Mailbox) error
	// Reply answers the agent that has a command. The mailbox must have Replies.
	Reply(ctx context.Context, box Mailbox, reply wire.CommandReply) error
	// Clear removes what a run has left. If the agent has not answered a cancellation, that stays in force.
	Clear(ctx context.Context, box Mailbox, answered bool) error
	// Sweep removes what killed applies have left: the mailboxes that nobody can still want, and those of runs with this
	// name that Heat never heard of. known returns, for the token of each run that Heat has in the project, whether it
	// has ended. Only a channel to which Heat delivers calls it.
	Sweep(ctx context.Context, name string, known func(context.Context) (map[string]bool, error)) error
}

// Delivery is the part of a Channel that shows runs to the server. Without Abilities.Publishes it has nothing to do.
type Delivery interface {
	// Deliver shows the server a run that has been stored: as a one-off, or both in Heat and in the Archive.
	Deliver(ctx context.Context, runID string) error
	// Withdraw takes a run whose end has been stored out of the server's sight.
	Withdraw(ctx context.Context, runID string) error
	// Publish shows the server all of its pending runs and no other, whatever it saw before. It asks Heat which those are.
	Publish(ctx context.Context) error
	// Shows reports whether the server can see a run.
	Shows(ctx context.Context, runID string) (bool, error)
	// Announce tells the server that a run is coming.
	Announce(ctx context.Context) error
}

// Machine is the part of a Channel that knows about the machine behind it. Without Abilities.Reports it knows nothing.
type Machine interface {
	// Status is nil for a machine that has not reported. RecentStatus may answer from an earlier read.
	Status(ctx context.Context) (*Status, error)
	RecentStatus(ctx context.Context) (*Status, error)
	// AskForStatus has every machine behind the channel report at its next poll.
	AskForStatus(ctx context.Context) error
	// PollInterval is how often an idle machine looks for runs, once Describe has succeeded.
	PollInterval() time.Duration
	// WantedAgent returns the SHA-256 of the agent that the machine has been told to run, or "".
	WantedAgent(ctx context.Context) (string, error)
	// NoteInstance remembers that the cloud has an instance, if it does, since the cloud forgets one that was deleted.
	NoteInstance(ctx context.Context, instanceID string) error
	// InstanceWasDeleted reports whether the cloud had an instance, and no longer has.
	InstanceWasDeleted(ctx context.Context, instanceID string) (bool, error)
}

// History is the part of a Channel that keeps an entry for each run. A server in a Heat stack has nowhere to keep one.
type History interface {
	// NoteStart follows Open, and returns at once. The entry is written beside the writes that store the run, and the last
	// of those waits for it, and fails if it does. code is the run's config, of which the entry holds only a digest.
	NoteStart(ctx context.Context, runID string, about history.Subject, code wire.Config)
	// NoteEnd completes the entry, whoever began it. It comes before Clear, since the result's date tells how long the run took.
	NoteEnd(ctx context.Context, runID string, box Mailbox, ending history.Ending) error
}

// Status is a machine's last report.
type Status struct {
	wire.Status
	Reported time.Time
	Age      time.Duration
}
