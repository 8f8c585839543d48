package channel

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Archive is a Channel's own copy of each deployment. Such a channel delivers only the runs that its archive has.
// More people can read and write Heat than an archive, so it holds all that makes the machine run code, and all
// that must not be read.
type Archive interface {
	// ReadEntry returns nil if there is none for the row.
	ReadEntry(ctx context.Context, row heat.Deployment) (*Entry, error)
	// WriteEntry fails with ErrGone if the server is.
	WriteEntry(ctx context.Context, row heat.Deployment, entry Entry) error
	RemoveEntry(ctx context.Context, row heat.Deployment) error
	// PendingRun returns the run that would be delivered for the row, or nil.
	PendingRun(ctx context.Context, row heat.Deployment) (*wire.Config, error)
	// Undeliverable returns those of the rows that are in progress with a config that the archive does not know.
	Undeliverable(ctx context.Context, rows []heat.Deployment) ([]heat.Deployment, error)
	// PredatesArchive reports whether the server was made by a release that kept deployments in Heat alone.
	PredatesArchive(ctx context.Context) (bool, error)
}

// Entry is what an Archive holds for one of Heat's deployments.
type Entry struct {
	Format int `json:"format"`
	// ConfigID is the derived config that Heat's row had when this was written.
	ConfigID string `json:"derived_config_id"`
	// Config is what was deployed, and so what DELETE runs. While Pending, it is the run just as the agent gets it.
	Config  *wire.Config `json:"config,omitempty"`
	Pending bool         `json:"pending,omitempty"`
	Actions []string     `json:"actions"`
	// FilesOwner is the filestore.Owner of the config's files.
	FilesOwner string `json:"files_owner,omitempty"`
	// Origin says what the config was made from. 0.3.0 wrote none.
	Origin *Origin `json:"origin,omitempty"`
	// Succeeded means that a run of the config has.
	Succeeded bool `json:"succeeded,omitempty"`
	// LastGood is the last content that succeeded on the machine before this one, which a rollback runs.
	LastGood *Good `json:"last_good,omitempty"`
	// DeleteSecrets are kept only while DELETE is among the actions.
	DeleteSecrets *wire.DeleteSecrets `json:"delete_secrets,omitempty"`
	// Result is the latest run's, in full.
	Result *wire.Result `json:"result,omitempty"`
}

// Origin is what a rollback has to know of content, beside its config.
type Origin struct {
	// Digest is the deployment's. ContentDigest leaves out the triggers and the secrets version.
	Digest         string `json:"digest"`
	ContentDigest  string `json:"content_digest"`
	SecretsVersion string `json:"secrets_version,omitempty"`
	// Secrets names the secret inputs. UnnamedSecrets means that there were some, whose names 0.3.0 did not keep.
	Secrets        []string `json:"secrets,omitempty"`
	UnnamedSecrets bool     `json:"unnamed_secrets,omitempty"`
}

// Good is content that has succeeded on a machine.
type Good struct {
	Origin
	Config     wire.Config `json:"config"`
	FilesOwner string      `json:"files_owner,omitempty"`
}
