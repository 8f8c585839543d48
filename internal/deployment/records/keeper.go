// Package records owns what is stored of a deployment, and the order in which it is written. An apply may be killed
// between any two writes, and each order here leaves something that the next refresh or apply can finish.
//
// A server in a Heat stack has its deployments in Heat alone. A node has an archive too, and Heat only a summary.
package records

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Keeper reads and writes one deployment. One goroutine uses it at a time.
type Keeper interface {
	// Stored returns the deployment as it was last read or written, and Channel the way to its server.
	Stored() Stored
	Channel() channel.Channel
	// SetRow takes a later read of a row whose record has not changed.
	SetRow(row heat.Deployment)

	// LoadResult reads the rest of a result of which Heat has only a summary.
	LoadResult(ctx context.Context) error
	// Deployed returns what a DELETE would run.
	Deployed(ctx context.Context) (Deployed, error)
	// Deliverable reports whether the pending run can reach its server.
	Deliverable(ctx context.Context) (bool, error)
	// Undeliverable returns those of the server's rows that are in progress, and whose runs cannot reach it.
	Undeliverable(ctx context.Context, rows []heat.Deployment) ([]heat.Deployment, error)

	// StartRun stores a run, with the config just as the agent is to get it.
	StartRun(ctx context.Context, action string, config wire.Config, change Change) error
	// EndRun stores how the latest run ended. If it is not allowed to, Stored has the outcome all the same.
	EndRun(ctx context.Context, outcome run.Outcome) error
	// HideRun takes a run that was cancelled with no answer out of its server's sight.
	HideRun(ctx context.Context) error
	// Skip stores new content for an action that does not run. The results of the last successful run stay.
	Skip(ctx context.Context, action string, change Change) error
	// Amend stores new arguments for content with the same digest, and leaves any run as it is.
	Amend(ctx context.Context, change Change) error
	// Relabel stores a record that differs in nothing but its name, actions, group or claim.
	Relabel(ctx context.Context, record Record) error
	// Reserve stores a new deployment whose CREATE has yet to start.
	Reserve(ctx context.Context, change Change) error
	// Vacate turns a deployment that is done with into one that is reserved, and keeps its debt. It takes one write,
	// where Remove and Reserve would lose the debt to a kill between them.
	Vacate(ctx context.Context) error
	// AddDebt notes that after_each is owed under a label, and ClearDebt that it is owed under none. They change nothing else.
	AddDebt(ctx context.Context, label string) error
	ClearDebt(ctx context.Context) error
	// SetDeleteSecrets replaces the secret inputs that are kept for DELETE, and changes nothing else.
	SetDeleteSecrets(ctx context.Context, secrets *wire.DeleteSecrets) error
	// Migrate brings what an earlier release stored up to date. It trusts Heat, so the id must come from Terraform's state.
	Migrate(ctx context.Context) error
	// Remove deletes all that is stored, apart from the files.
	Remove(ctx context.Context) error
	// Close waits for the removal of what earlier runs left.
	Close()
}

// Change is what a write stores.
type Change struct {
	Record  Record
	Values  map[string]any
	Content softwareconfig.Content
	// FilesOwner has the content's files. In a rollback those are not the record's.
	FilesOwner filestore.Owner
	// Secrets names the secret inputs of a run.
	Secrets []string
	// DeleteSecrets replace those that are kept, in StartRun and Skip.
	DeleteSecrets *wire.DeleteSecrets
	// ForgetsLastGood means that no rollback is to go back past this change, as on a machine that starts afresh.
	ForgetsLastGood bool
	// Early, if set, has stored the content in Heat already.
	Early *EarlyConfig
}

// Deployed is the content that was last given to a server.
type Deployed struct {
	Content    softwareconfig.Content
	Actions    []string
	FilesOwner filestore.Owner
	// Trusted is false for Heat's copy of a node's content, which more people can write than may run code there.
	Trusted bool
	// Succeeded means that a run of the content has. LastGood is the last content that did before it, if that is known.
	Succeeded     bool
	LastGood      *channel.Good
	DeleteSecrets *wire.DeleteSecrets
	// ContentDigest and SecretNames are as in a channel.Origin.
	ContentDigest string
	SecretNames   []string
}

// Project opens the records of a project's deployments.
type Project struct {
	Heat     heat.Software
	Configs  *softwareconfig.Configs
	Channels *channel.Channels
}

// New returns the keeper of a deployment that does not exist yet.
func (p Project) New(ctx context.Context, serverID string) (Keeper, error) {
	way, route, err := p.Channels.Find(ctx, serverID)
	if err != nil {
		return nil, err
	}
	return p.keeper(way, Stored{Row: heat.Deployment{ServerID: serverID}, Record: Record{Route: route}}), nil
}

// Open returns the keeper of a row. It makes requests only if something else has made or changed that.
func (p Project) Open(ctx context.Context, row heat.Deployment) (Keeper, error) {
	record, err := Parse(row)
	if err != nil {
		return nil, err
	}
	if record == nil {
		return p.openExternal(ctx, row)
	}
	if err := p.Channels.CheckRoute(ctx, row.ServerID, record.Route); err != nil {
		return nil, err
	}
	stored := Stored{Row: row, Record: *record}
	if record.ConfigID != row.ConfigID {
		derived, err := p.Configs.Get(ctx, row.ConfigID)
		if err != nil {
			return nil, err
		}
		stored = withExternalConfig(stored, derived)
		stored.Record.SourceID = row.ConfigID
		stored.Record.InlineDigest = ""
		stored.Record.ReplacedID = record.ConfigID
	}
	return p.keeper(p.Channels.Open(row.ServerID, record.Route), stored), nil
}

// openExternal makes up a record for a deployment that another tool made.
func (p Project) openExternal(ctx context.Context, row heat.Deployment) (Keeper, error) {
	way, route, err := p.Channels.Find(ctx, row.ServerID)
	if err != nil {
		return nil, err
	}
	derived, err := p.Configs.Get(ctx, row.ConfigID)
	if err != nil {
		return nil, err
	}
	record := Record{Name: derived.Name, Route: route, Before: History{Created: row.Action != wire.ActionCreate}}
	return p.keeper(way, withExternalConfig(Stored{Row: row, Record: record}, derived)), nil
}

// withExternalConfig makes the record describe a config that the provider did not give the deployment.
func withExternalConfig(stored Stored, derived wire.Config) Stored {
	content := softwareconfig.Restore(derived)
	stored.External = true
	record := &stored.Record
	record.ConfigID = stored.Row.ConfigID
	record.Digest = content.Digest(nil, "")
	record.Guards = content.Guards()
	record.Sensitive = content.SensitiveOutputs
	record.Run, record.RunID, record.LastRunID = nil, "", ""
	return stored
}

func (p Project) keeper(way channel.Channel, stored Stored) Keeper {
	row := &heatRow{heat: p.Heat, configs: p.Configs, channel: way, stored: stored}
	archive, hasArchive := way.Archive()
	if hasArchive {
		return &withArchive{heatRow: row, archive: archive}
	}
	return &heatAlone{heatRow: row}
}
