package records

import (
	"encoding/json"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const recordFormat = 1

// Record is all that the provider knows about a deployment beyond Heat's own fields. It is kept among the input_values,
// which never reach a server and can be changed at will. A changed derived config has a new id, and an agent runs it again.
type Record struct {
	Format         int                             `json:"format"`
	Name           string                          `json:"name"`
	SourceID       string                          `json:"source_config_id"`
	Digest         string                          `json:"digest"`
	Actions        []string                        `json:"actions"`
	Triggers       json.RawMessage                 `json:"triggers,omitempty"`
	InstanceID     string                          `json:"instance_id,omitempty"`
	SecretsVersion string                          `json:"secrets_version,omitempty"`
	KeyFingerprint string                          `json:"key_fingerprint,omitempty"`
	Guards         map[string]softwareconfig.Guard `json:"replace_on_change,omitempty"`
	Sensitive      []string                        `json:"sensitive_outputs,omitempty"`
	Owner          string                          `json:"owner,omitempty"`
	Claim          string                          `json:"claim,omitempty"`
	Group          *Membership                     `json:"group,omitempty"`
	channel.Route
	// InlineDigest takes the place of SourceID.
	InlineDigest string `json:"inline_digest,omitempty"`
	// Files is the digest of the content's manifest, and FilesOwner says whose they are in the store.
	Files      string          `json:"files,omitempty"`
	FilesOwner filestore.Owner `json:"files_owner,omitempty"`
	// FilesKey stands for the deployment in the store, if it had files before it had an id. It never changes.
	FilesKey string `json:"holder,omitempty"`
	// Watched means that the deployment has had files or a check, so that its agent may report drift.
	Watched bool `json:"watched,omitempty"`
	// ComponentActions are those of a watched component config, which take the place of Actions.
	ComponentActions []string `json:"component_actions,omitzero"`
	// ConfigID is the derived config that this record was written for, and ReplacedID the one before it.
	ConfigID   string `json:"derived_config_id"`
	ReplacedID string `json:"replaced_config_id,omitempty"`
	// DerivedID is the latest config that the provider itself made. ConfigID may be a user's own, after an import.
	DerivedID string `json:"made_config_id,omitempty"`
	// SpareID is a config that holds a place for that of DELETE.
	SpareID string `json:"spare_config_id,omitempty"`
	// Archived means that the deployment needs no migration to its node's archive.
	Archived bool `json:"archived,omitempty"`
	// Unfinished is set while a change that runs nothing is in the archive, or may be, and not yet here.
	Unfinished bool `json:"unfinished,omitempty"`
	// RolledBack means that the latest run is a rollback. Digest is then that of what it runs, and the arguments are those that failed.
	RolledBack bool `json:"rolled_back,omitempty"`
	// OwesAfter is set from before a group's before_each starts until its after_each has succeeded.
	OwesAfter bool `json:"owes_after,omitempty"`
	// DrainedAs has each label that before_each has been given in that time. The server may have another by now.
	DrainedAs []string `json:"drained_as,omitempty"`
	// StillBroken means that the last run failed, although an action that was skipped since has made the status COMPLETE.
	StillBroken bool `json:"still_broken,omitempty"`
	// Run is the latest run's mailbox. It is nil if the latest action was skipped, or another tool started it.
	Run *channel.Mailbox `json:"run,omitempty"`
	// RunID is the run's id for the agent, where that is not the derived config's.
	RunID string `json:"run_id,omitempty"`
	// LastRunID is, after an action that was skipped, the watched run before it.
	LastRunID string `json:"last_run_id,omitempty"`
	// Before is the history without the latest run. That run's own part is read from Heat's action and status, so
	// the record need not be written again when it ends.
	Before History `json:"before"`
}

// Membership ties a deployment to its group.
type Membership struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// Unsaved is set for a member of a first rollout, which is in no state yet. The group's next Create takes it over.
	Unsaved bool `json:"unsaved,omitempty"`
}

// History is what a deployment's runs have achieved so far.
type History struct {
	// Created means that CREATE has succeeded, or was skipped. InstallID names the disk that it ran on.
	Created   bool   `json:"created,omitempty"`
	InstallID string `json:"install_id,omitempty"`
	// Succeeded means that there is something for DELETE to undo.
	Succeeded bool `json:"succeeded,omitempty"`
}

// Parse returns the record in a row, or nil for a deployment that the provider did not make.
func Parse(row heat.Deployment) (*Record, error) {
	var version struct{ Format int }
	err := json.Unmarshal(row.InputValues[wire.InputRecord], &version)
	if err != nil || version.Format == 0 {
		return nil, nil
	}
	if version.Format > recordFormat {
		return nil, fmt.Errorf("deployment %s was written by a newer provider (format %d); upgrade this one", row.ID, version.Format)
	}
	var record Record
	if err := json.Unmarshal(row.InputValues[wire.InputRecord], &record); err != nil {
		return nil, fmt.Errorf("the %s input value of deployment %s is damaged", wire.InputRecord, row.ID)
	}
	return &record, nil
}

// InputValues returns the input_values of a row that has the user's values and this record.
func (r Record) InputValues(values map[string]any) map[string]json.RawMessage {
	r.Format = recordFormat
	stored := map[string]json.RawMessage{wire.InputRecord: wire.Encode(r)}
	for name, value := range values {
		if value != nil {
			stored[name] = wire.Encode(value)
		}
	}
	return stored
}

// WithoutValues returns a row with nothing in its values but the record, for a listing that has to stay small.
func WithoutValues(row heat.Deployment) heat.Deployment {
	row.InputValues = map[string]json.RawMessage{wire.InputRecord: row.InputValues[wire.InputRecord]}
	row.OutputValues = nil
	return row
}
