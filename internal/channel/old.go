package channel

import (
	"context"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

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
	// PollInterval is how often an idle machine looks for runs, once Describe has succeeded.
	PollInterval() time.Duration
}

// Sweeper is a Channel whose mailboxes can outlive a killed apply.
type Sweeper interface {
	// Sweep removes the mailboxes of runs that are over, and those of runs with this name that Heat never heard of.
	// known returns, for the token of each run that Heat has in the project, whether it has ended.
	Sweep(ctx context.Context, name string, known func(context.Context) (map[string]bool, error)) error
}

// FileServer is a Channel whose server can fetch files from the project's store.
type FileServer interface {
	// FilesURL returns the wire.Delivery.FilesURL for a manifest that the store holds.
	FilesURL(ctx context.Context, owner, manifest string, expires time.Time) (url string, packed bool, err error)
}
