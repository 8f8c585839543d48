// Package oneoff runs a config once on a node, with no deployment and nothing in Heat, and leaves nothing in the store.
package oneoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Action is the deploy_action of a one-off that is not part of another run: it changes a machine that is there already.
const Action = wire.ActionUpdate

// Request is what to run, and where.
type Request struct {
	ServerID string
	// InstanceID, if set, is the only machine behind the node that may take the run.
	InstanceID string
	Name       string
	// About, if set, is what the history says of the run.
	About history.Subject
	// Action, if set, is that of the run which this one is a step of.
	Action  string
	Content softwareconfig.Content
	Secrets map[string]any
	// PinnedKey, if set, is the fingerprint of the only key that Secrets may be sealed to.
	PinnedKey string
	// FilesOwner has the Content's files in the store, if there are any.
	FilesOwner filestore.Owner
	// Read, if set, asks for a file. Content then only declares the outputs that the agent answers with.
	Read *wire.FileRead
	// Timeout covers the wait for the agent, and the run.
	Timeout time.Duration
	// WhileMachineExists is for a machine that has had runs before. If it has gone since, the error is run.ErrMachineGone.
	WhileMachineExists bool
	// Observer may be nil.
	Observer run.Observer

	// ended, if set, hears of the outcome before the run's objects are removed.
	ended func(run.Outcome)
}

// Find returns the server with an id, if it can take a one-off. If there is none, the error wraps channel.ErrGone.
func Find(ctx context.Context, channels *channel.Channels, serverID string) (run.Server, error) {
	way, _, err := channels.Find(ctx, serverID)
	if err == nil {
		_, err = way.Describe(ctx)
	}
	if err != nil {
		return run.Server{}, fmt.Errorf("looking for server %s: %w", serverID, err)
	}
	server := run.Server{Channel: way, ServerID: serverID}
	if !way.Abilities().OneOffs {
		return run.Server{}, fmt.Errorf("%s is not a heat_node. A server in a Heat stack gets its runs from Heat, and so only those of a deployment", server.Name(ctx))
	}
	return server, nil
}

// Run returns how the run ended. At the timeout, or when ctx is cancelled, it cancels the run on the machine. An error
// means that nothing was sent, or that the outcome is not known.
func Run(ctx context.Context, channels *channel.Channels, request Request) (run.Outcome, error) {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	server, err := Find(ctx, channels, request.ServerID)
	if err != nil {
		return run.Outcome{}, err
	}
	server.InstanceID = request.InstanceID
	if !request.WhileMachineExists {
		if err := server.AwaitAgent(ctx); err != nil {
			return run.Outcome{}, err
		}
	}
	return runOn(ctx, server, request, func(ctx context.Context, started *run.Run) error {
		return started.Follow(ctx, run.Watch{Observer: request.Observer, Since: began, WhileMachineExists: request.WhileMachineExists})
	})
}

// runOn starts a run, has follow wait for its end, and removes it. The deadline of ctx is the run's.
func runOn(ctx context.Context, server run.Server, request Request, follow func(context.Context, *run.Run) error) (run.Outcome, error) {
	run.LogFailure(ctx, "remove what earlier runs have left", server.Channel.Sweep(ctx, request.Name, nil))
	record := newStoredRun(server, request)
	defer record.withdraw(ctx)
	startBy, _ := ctx.Deadline()
	err := record.run.Start(ctx, run.Request{
		Name: request.Name, Action: cmp.Or(request.Action, Action), Content: request.Content, FilesOwner: request.FilesOwner,
		Secrets: request.Secrets, PinnedKey: request.PinnedKey, About: request.subject(),
		Delivery: wire.Delivery{OneOff: true, StartBy: startBy.UTC(), Read: request.Read},
	}, record.save)
	if err == nil {
		err = follow(ctx, record.run)
	}
	if errors.Is(err, run.ErrStoppedWaiting) {
		ctx, cancel := openstack.Overtime(ctx)
		defer cancel()
		err = record.run.Cancel(ctx, "Terraform was interrupted.")
	}
	if record.Pending() || errors.Is(err, run.ErrMachineGone) {
		return run.Outcome{}, err
	}
	return *record.outcome, nil
}
