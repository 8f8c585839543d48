package deployment

import (
	"encoding/json"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	recordFormat = 1
	// recordedKey, among the output_values, names the run whose result the provider has recorded.
	recordedKey = "deploy_run"
	// partialKey, beside it, says that the archive has more of the result.
	partialKey = "deploy_partial"
	// removedKey names the config that the run replaced, if that is gone, so that the next run need not look for it.
	// No output can have this name.
	removedKey = "deploy_run/removed"
)

// record is all that the provider knows about a deployment beyond Heat's own fields. It is kept among the input_values,
// which never reach a server and can be changed at will. A changed derived config has a new id, and an agent runs it again.
type record struct {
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
	// Files is the digest of the content's manifest. Holder, once set, never changes: the store holds files under that name.
	Files  string `json:"files,omitempty"`
	Holder string `json:"holder,omitempty"`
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
	// Run is the latest run's mailbox. It is nil if the latest action was not listed, or another tool started it.
	Run *channel.Mailbox `json:"run,omitempty"`
	// RunID is the run's id for the agent, where that is not the derived config's.
	RunID string `json:"run_id,omitempty"`
	// LastRunID is, after an action that was not listed, the watched run before it.
	LastRunID string `json:"last_run_id,omitempty"`
	// Before is the history without the latest run. That run's own part is read from Heat's action and status, so
	// the record need not be written again when it ends.
	Before history `json:"before"`
}

// hasArguments is false for a deployment that another tool made, and that no apply has changed since.
func (r record) hasArguments() bool { return r.SourceID != "" || r.InlineDigest != "" }

// history is what a deployment's runs have achieved so far.
type history struct {
	// Created means that CREATE has succeeded, or was not listed. InstallID names the disk that it ran on.
	Created   bool   `json:"created,omitempty"`
	InstallID string `json:"install_id,omitempty"`
	// Succeeded means that there is something for DELETE to undo.
	Succeeded bool `json:"succeeded,omitempty"`
}

// recordOf returns nil for a deployment that the provider did not make.
func recordOf(row heat.Deployment) (*record, error) {
	var version struct{ Format int }
	if json.Unmarshal(row.InputValues[wire.InputRecord], &version) != nil || version.Format == 0 {
		return nil, nil
	}
	if version.Format > recordFormat {
		return nil, fmt.Errorf("deployment %s was written by a newer provider (format %d); upgrade this one", row.ID, version.Format)
	}
	var r record
	if err := json.Unmarshal(row.InputValues[wire.InputRecord], &r); err != nil {
		return nil, fmt.Errorf("the %s input value of deployment %s is damaged", wire.InputRecord, row.ID)
	}
	return &r, nil
}

func storedValues(values map[string]any, r record) map[string]json.RawMessage {
	r.Format = recordFormat
	stored := map[string]json.RawMessage{wire.InputRecord: wire.Encode(r)}
	for name, value := range values {
		if value != nil {
			stored[name] = wire.Encode(value)
		}
	}
	return stored
}
