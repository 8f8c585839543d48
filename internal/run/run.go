// Package run starts one run of a config on one server, follows it, and cancels it. It knows nothing of deployments
// or of Terraform's state: where the run is written down is the caller's affair.
package run

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Run is one execution of a config. The caller may store ID and Mailbox, and follow the run from another process.
type Run struct {
	Server
	Record Record
	// InputValues are hidden in messages, as the config's defaults are. So are the Sensitive outputs.
	InputValues map[string]any
	Sensitive   []string

	// Start sets the rest. ID names the run in a node's document.
	ID string
	// Mailbox is nil for a run that another tool started. Only the Record can then say how it ends.
	Mailbox *channel.Mailbox
	// KeyFingerprint identifies the key that the secret inputs were sealed to, if there were any.
	KeyFingerprint string

	secrets redact.Mask
	// cancelled is set once this Run has asked for that, and so has a cancellation to remove.
	cancelled bool
	// show is set by Follow. It passes on the lines of a result that no report had.
	show func(context.Context, wire.Result)
}

// Record is where a run is written down: a deployment, or a one-off's own object. No channel delivers a run without one.
type Record interface {
	// Pending reports whether the run had yet to end at the latest Reload or End.
	Pending() bool
	// Content returns what the run runs.
	Content(ctx context.Context) (softwareconfig.Content, error)
	// Reload looks for changes that others have made, such as ending the run.
	Reload(ctx context.Context) error
	// End stores how the run ended.
	End(ctx context.Context, outcome Outcome) error
}

// Outcome is how a run ended.
type Outcome struct {
	Ending Ending
	// Reason says why, with secrets hidden.
	Reason string
	// Result is nil if the server sent none.
	Result *wire.Result

	// unconfirmed is what the history says of a run whose machine has not answered its cancellation.
	unconfirmed history.Outcome
}

// Ending is the kind of an Outcome.
type Ending int

const (
	// Failed is a run that ended badly by itself, or that can no longer be delivered.
	Failed Ending = iota
	// Succeeded is an exit code of 0, with no error output.
	Succeeded
	// TimedOut is a run that Follow gave up on and cancelled.
	TimedOut
	// Cancelled is a run that Cancel ended.
	Cancelled
)
