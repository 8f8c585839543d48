// Package channel is how a run reaches a server, and how its result comes back. Every channel has the methods of
// Channel. What else it can do shows in the other interfaces that it has, so callers never ask which kind it is.
package channel

import (
	"context"
	"errors"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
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

// Channel carries runs to one server and their results back. One goroutine uses it at a time, except for Clear.
type Channel interface {
	// Describe names the server in a message. It fails with ErrGone if there is no such server.
	Describe(ctx context.Context) (string, error)
	// Open makes a mailbox for a new run with this name, and returns the inputs that tell an agent how to use it.
	Open(ctx context.Context, name string, expires time.Time) (Mailbox, []wire.Input, error)
	// Result and Progress are nil until the agent has sent them.
	Result(ctx context.Context, box Mailbox) (*wire.Result, error)
	Progress(ctx context.Context, box Mailbox) (*wire.Progress, error)
	Cancel(ctx context.Context, box Mailbox) error
	// Clear removes what a run has left. If the agent has not answered a cancellation, that stays in force.
	Clear(ctx context.Context, box Mailbox, answered bool) error
}

// Publisher is a Channel whose server sees a run only once it is published. Where a channel is no Publisher, Heat
// itself delivers: the server sees the config of each of its deployments, even one that has ended.
type Publisher interface {
	// Publish tells the server which runs Heat has in progress for it.
	Publish(ctx context.Context) error
	// Stay lets Publish return as soon as the server has been told. That no other pipeline's runs were dropped is then
	// made sure of within seconds, and at the latest by leave, once for all who stayed.
	Stay() (leave func(context.Context) error)
	// Announce tells the server that a run is coming.
	Announce(ctx context.Context) error
	// WasClear reports whether an earlier run's mailbox was empty at the latest Open, and so needs no Clear.
	WasClear(box Mailbox) bool
	// Lists reports whether the server can see a run.
	Lists(ctx context.Context, runID string) (bool, error)
	// Omitted returns the deployments in progress that the latest Publish left out, as it had no run for them.
	Omitted() []heat.Deployment
	// WouldOmit returns what a Publish would leave out now.
	WouldOmit(ctx context.Context) ([]heat.Deployment, error)
}

// Reporter is a Channel whose machine reports a status, and says when a run has started. Elsewhere silence means nothing.
type Reporter interface {
	// Status is nil for a machine that has not reported. RecentStatus may answer from an earlier read.
	Status(ctx context.Context) (*Status, error)
	RecentStatus(ctx context.Context) (*Status, error)
	// StatusBeforeRun is Status. Meanwhile it reads what Describe and Open need.
	StatusBeforeRun(ctx context.Context) (*Status, error)
	// RequestStatus asks the machine to report, and returns the first new status that accept takes.
	RequestStatus(ctx context.Context, accept func(*Status) bool) (*Status, error)
	// MayExist reports whether the cloud still has an instance, so that its silence does not mean that it is gone.
	MayExist(ctx context.Context, instanceID string) bool
	// PollInterval is how often an idle machine looks for runs, once Describe has succeeded.
	PollInterval() time.Duration
}

// Status is a machine's last report.
type Status struct {
	wire.Status
	Reported time.Time
	Age      time.Duration
}

// Sweeper is a Channel whose mailboxes can outlive a killed apply.
type Sweeper interface {
	// Sweep removes the mailboxes of runs that are over, and those of runs with this name that Heat never heard of.
	// known returns, for the token of each run that Heat has in the project, whether it has ended.
	Sweep(ctx context.Context, name string, known func(context.Context) (map[string]bool, error)) error
}
