package oneoff

import (
	"context"
	"crypto/ecdh"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// DefaultReadTimeout is how long a machine has to answer a read, beyond the time that it may take to see it.
const DefaultReadTimeout = 30 * time.Second

// maxPathBytes is Linux's limit.
const maxPathBytes = 4095

// ErrNoAnswer is a read to which a machine that has reported before does not reply in time.
var ErrNoAnswer = errors.New("did not answer")

// CheckPath refuses what cannot be the Path of a File.
func CheckPath(path string) error {
	if !strings.HasPrefix(path, "/") || len(path) > maxPathBytes || strings.ContainsRune(path, 0) {
		return fmt.Errorf("must be an absolute path on the machine, of at most %d bytes and with no NUL", maxPathBytes)
	}
	return nil
}

// File names a file on a node's machine.
type File struct {
	ServerID, InstanceID, Path string
	// Timeout, if it is not given, is DefaultReadTimeout and two of the node's polling intervals.
	Timeout time.Duration
}

// ReadFile returns a file's content. On its way that is sealed to a key which never leaves this call.
func ReadFile(ctx context.Context, channels *channel.Channels, file File) ([]byte, error) {
	server, err := Find(ctx, channels, file.ServerID)
	if err != nil {
		return nil, err
	}
	if file.Timeout == 0 {
		file.Timeout = DefaultReadTimeout + 2*server.Channel.PollInterval()
	}
	key, err := ecdh.X25519().GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	read := wire.FileRead{Path: file.Path, PublicKey: wire.EncodePublicKey(key.PublicKey())}
	config := wire.Config{Group: wire.GroupScript, Config: wire.Quote(""), Outputs: []wire.Output{{Name: wire.OutputSealedFile}}}
	outcome, err := Run(ctx, channels, Request{
		ServerID: file.ServerID, InstanceID: file.InstanceID, Name: "heat_node_file", Timeout: file.Timeout,
		Read: &read, Content: softwareconfig.Content{Source: softwareconfig.Source{Config: config}},
	})
	switch {
	case err != nil:
		return nil, err
	case outcome.Ending == run.Succeeded:
		return read.Open(key, wire.Text(outcome.Result.Outputs[wire.OutputSealedFile]))
	case outcome.Result == nil && outcome.Ending != run.TimedOut:
		return nil, errors.New(outcome.Reason)
	}
	status, _ := server.Channel.Status(ctx) // it only adds to the message
	if outcome.Ending == run.TimedOut {
		return nil, fmt.Errorf("%s %w within %s. %s", server.Name(ctx), ErrNoAnswer, file.Timeout, explainSilence(status))
	}
	reason := fmt.Sprintf("%s says: %s.", server.Name(ctx), terminal.Printable(outcome.Reason))
	if status != nil && status.CloudInit != nil && status.CloudInit.Status == wire.CloudInitRunning {
		reason += " cloud-init is still running there. To wait for it, put the id of a heat_node_ready in after."
	}
	return nil, errors.New(reason)
}

// explainSilence passes over what holds up a run, such as another run, since none of that holds up a read.
func explainSilence(status *channel.Status) string {
	const advice = "Check that the machine is up and can reach the object store."
	if status == nil {
		return advice
	}
	return fmt.Sprintf("The agent on host %q last reported at %s. %s", status.Hostname, status.Reported.UTC().Format(time.RFC3339), advice)
}
