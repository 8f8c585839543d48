package oneoff

import (
	"context"
	"crypto/ecdh"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// DefaultFetchTimeout is enough for the largest file at 100 kB a second. A machine that stops is noticed much sooner.
const DefaultFetchTimeout = 6 * time.Hour

// Fetch asks for a file of up to wire.MaxFetchBytes on a node's machine.
type Fetch struct {
	ServerID, Path string
	// To gets the content in order. Unless FetchFile succeeds, that may be only its beginning.
	To io.Writer
	// Progress, if set, is called after each write.
	Progress func(received, size int64)
	// Timeout covers the whole transfer.
	Timeout time.Duration
}

// FetchFile gives a file as it was when the machine began to send it. It holds only a few parts at a time, in memory
// and in the store, where they are sealed to a key which never leaves this call.
func FetchFile(ctx context.Context, channels *channel.Channels, fetch Fetch) error {
	server, err := Find(ctx, channels, fetch.ServerID)
	if err != nil {
		return err
	}
	answerTime := min(fetch.Timeout, DefaultReadTimeout+2*server.Channel.PollInterval())
	if err := requireFetching(ctx, server, answerTime); err != nil {
		return err
	}
	key, err := ecdh.X25519().GenerateKey(nil)
	if err != nil {
		return err
	}
	read := wire.FileRead{Path: fetch.Path, PublicKey: wire.EncodePublicKey(key.PublicKey()), InParts: true}
	receiver := newReceiver(fetch, read, key)
	defer receiver.clear(ctx)

	var stopped error
	config := wire.Config{Group: wire.GroupScript, Config: wire.Quote("")}
	request := Request{
		ServerID: fetch.ServerID, Name: "heatctl get", Read: &read, Content: softwareconfig.Content{Source: softwareconfig.Source{Config: config}},
	}
	limited, cancel := context.WithTimeout(ctx, fetch.Timeout)
	defer cancel()
	outcome, err := runOn(limited, server, request, func(ctx context.Context, started *run.Run) error {
		stopped = receiver.receive(ctx, started, answerTime)
		return endFetch(ctx, started, stopped)
	})
	switch {
	case receiver.isComplete():
		return nil
	case ctx.Err() != nil:
		return errors.New("the transfer was cancelled")
	case stopped != nil:
		return explainStop(ctx, server, stopped, fetch.Timeout)
	case err != nil:
		return err
	case outcome.Result == nil:
		return errors.New(outcome.Reason)
	case outcome.Ending == run.Succeeded:
		return fmt.Errorf("%s answered without sending the file. Another machine with an older agent may have this node too", server.Name(ctx))
	}
	return fmt.Errorf("%s says: %s", server.Name(ctx), terminal.Printable(outcome.Reason))
}

// requireFetching comes before the run, so as not to spend the time of a whole transfer on an agent that is not there.
func requireFetching(ctx context.Context, server run.Server, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if err := server.AwaitAgent(ctx); err != nil {
		return err
	}
	return server.Require(ctx, []wire.Feature{wire.FeatureFetch})
}

// endFetch takes the machine's result. If the receiver has stopped, it cancels the run, which waits until the machine
// has stopped writing too.
func endFetch(ctx context.Context, started *run.Run, stopped error) error {
	if !started.Record.Pending() {
		return nil
	}
	if stopped == nil {
		return started.Follow(ctx, run.Watch{Since: time.Now()})
	}
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	return started.Cancel(ctx, "The transfer was stopped.")
}

func explainStop(ctx context.Context, server run.Server, stopped error, timeout time.Duration) error {
	_, isSilence := errors.AsType[*silenceError](stopped)
	switch {
	case isSilence:
		status, _ := server.Channel.Status(ctx) // it only adds to the message
		return fmt.Errorf("%s %w. %s", server.Name(ctx), stopped, explainSilence(status))
	case errors.Is(stopped, errOutOfTime):
		return fmt.Errorf("the transfer did not end within its timeout of %s", timeout)
	}
	return stopped
}
