package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// recordKey holds the record among a deployment's input_values. They never reach a server and can be changed
	// at will, whereas a changed derived config has a new id, which makes an agent run it again.
	recordKey    = wire.InputRecord
	recordFormat = 1
	// recordedKey, among the output_values, names the run whose result the provider has recorded.
	recordedKey = "deploy_run"
	// partialKey, beside it, says that the archive has more of the result.
	partialKey = "deploy_partial"
)

// record is all that the provider knows about a deployment beyond Heat's own fields.
type record struct {
	Format         int              `json:"format"`
	Name           string           `json:"name"`
	SourceID       string           `json:"source_config_id"`
	Digest         string           `json:"digest"`
	Actions        []string         `json:"actions"`
	Triggers       json.RawMessage  `json:"triggers,omitempty"`
	InstanceID     string           `json:"instance_id,omitempty"`
	SecretsVersion string           `json:"secrets_version,omitempty"`
	KeyFingerprint string           `json:"key_fingerprint,omitempty"`
	Guards         map[string]Guard `json:"replace_on_change,omitempty"`
	Sensitive      []string         `json:"sensitive_outputs,omitempty"`
	Owner          string           `json:"owner,omitempty"`
	Claim          string           `json:"claim,omitempty"`
	Group          *Membership      `json:"group,omitempty"`
	// InStack means that Heat delivers to the server; otherwise it is a heat_node.
	InStack bool `json:"in_stack,omitempty"`
	// ConfigID is the derived config that this record was written for, and ReplacedID the one before it.
	ConfigID   string `json:"derived_config_id"`
	ReplacedID string `json:"replaced_config_id,omitempty"`
	// SpareID is a config that holds a place for that of DELETE.
	SpareID string `json:"spare_config_id,omitempty"`
	// Archived means that the deployment needs no migration to its node's archive.
	Archived bool `json:"archived,omitempty"`
	// Run is the latest run. It is nil if the latest action was not listed.
	Run *node.Mailbox `json:"run,omitempty"`
	// RunID is the run's id for the agent, where that is not the derived config's.
	RunID string `json:"run_id,omitempty"`
	// Before is the history up to that run, so that recording a result need not write the record.
	Before history `json:"before"`
}

type history struct {
	// Created means that CREATE is behind us on the machine with InstallID.
	Created   bool   `json:"created,omitempty"`
	InstallID string `json:"install_id,omitempty"`
	// Succeeded means that there is something for DELETE to undo.
	Succeeded bool `json:"succeeded,omitempty"`
}

// tracked is a deployment as Heat has it, and the way to its server.
type tracked struct {
	row     heat.Deployment
	record  record
	channel node.Channel
	// archive is nil for a channel that keeps nothing. inArchive is what it holds, once that has been read or written.
	archive   node.Archive
	inArchive *node.Deployment
	// whole is the latest result, where Heat has only part of it.
	whole     *wire.Result
	inputMask func(string) string
	// foreign means that something else made the deployment or its current config.
	foreign bool
	// current means that this call has stored the arguments that it was given.
	current bool
	// began is when this call's timeout started to count.
	began time.Time
	// obstacle is what last kept a node from taking the pending run, if the node has said.
	obstacle string
	// tidying is the removal of what earlier runs left, which goes on beside a wait.
	tidying sync.WaitGroup
}

// recordOf returns nil for a deployment that the provider did not make.
func recordOf(row heat.Deployment) (*record, error) {
	var version struct{ Format int }
	if json.Unmarshal(row.InputValues[recordKey], &version) != nil || version.Format == 0 {
		return nil, nil
	}
	if version.Format > recordFormat {
		return nil, fmt.Errorf("deployment %s was written by a newer provider (format %d); upgrade this one", row.ID, version.Format)
	}
	var r record
	if err := json.Unmarshal(row.InputValues[recordKey], &r); err != nil {
		return nil, fmt.Errorf("the %s input value of deployment %s is damaged", recordKey, row.ID)
	}
	return &r, nil
}

func (d *Deployer) track(ctx context.Context, row heat.Deployment) (*tracked, error) {
	stored, err := recordOf(row)
	if err != nil {
		return nil, err
	}
	t := &tracked{row: row, foreign: stored == nil || stored.ConfigID != row.ConfigID}
	if stored != nil {
		t.record = *stored
	} else if _, err := d.nodes.Get(ctx, row.ServerID); errors.Is(err, node.ErrGone) {
		t.record.InStack = true
	} else if err != nil {
		return nil, err
	}
	if t.foreign {
		derived, err := d.config(ctx, row.ConfigID)
		if err != nil {
			return nil, err
		}
		deployed := restore(derived)
		if stored == nil {
			t.record.Name, t.record.Before.Created = derived.Name, row.Action != wire.ActionCreate
		} else {
			t.record.SourceID, t.record.ReplacedID = row.ConfigID, stored.ConfigID
		}
		t.record.Digest, t.record.Guards, t.record.Sensitive = deployed.digest(nil, ""), deployed.guards(), deployed.SensitiveOutputs
		t.record.ConfigID, t.record.Run, t.record.RunID = row.ConfigID, nil, ""
	}
	d.connect(t)
	return t, nil
}

// connect gives a deployment a fresh channel to its server.
func (d *Deployer) connect(t *tracked) {
	if t.channel = d.nodes.Channel(t.row.ServerID); t.record.InStack {
		t.channel = d.nodes.StackChannel(t.row.ServerID)
	}
	t.archive, _ = t.channel.(node.Archive)
}

func (t *tracked) runID() string { return cmp.Or(t.record.RunID, t.row.ConfigID) }

func (t *tracked) pending() bool { return t.row.Status == heat.DeploymentInProgress }

// result returns the recorded result, or nil if the latest run gave none.
func (t *tracked) result() *wire.Result {
	var present struct {
		Code any `json:"deploy_status_code"`
	}
	var result wire.Result
	if t.whole != nil {
		return t.whole
	}
	if t.pending() || json.Unmarshal(t.row.OutputValues, &present) != nil || json.Unmarshal(t.row.OutputValues, &result) != nil {
		return nil
	}
	delete(result.Outputs, recordedKey)
	delete(result.Outputs, partialKey)
	if present.Code == nil && len(result.Outputs) == 0 && result.Stdout == "" && result.Stderr == "" {
		return nil
	}
	return &result
}

// recorded reports whether the provider, and not Heat's own pick-up, ended the latest run.
func (t *tracked) recorded() bool {
	return t.record.Run == nil || !t.pending() && wire.Text(t.outputValues()[recordedKey]) == t.record.Run.Token
}

func (t *tracked) outputValues() (values map[string]json.RawMessage) {
	_ = json.Unmarshal(t.row.OutputValues, &values) // null until the first result
	return values
}

// history is the history with the latest run in it.
func (t *tracked) history() history {
	h := t.record.Before
	switch {
	case t.row.Action == wire.ActionDelete: // one that did not complete may have undone any part
		h = history{Succeeded: h.Succeeded && t.row.Status != heat.DeploymentComplete}
	case t.row.Status == heat.DeploymentComplete:
		h.Created, h.Succeeded = true, true
		if result := t.result(); h.InstallID == "" && result != nil && t.record.Run != nil {
			h.InstallID = result.InstallID
		}
	}
	return h
}

// rebuilt reports whether the machine that CREATE ran on has been made anew. While a server is being replaced two
// machines share its node, so a status counts only if it comes from the deployment's own instance.
func (t *tracked) rebuilt(status *node.Status) bool {
	installID := t.history().InstallID
	return status != nil && installID != "" && status.InstallID != "" && status.InstallID != installID && t.isOwnMachine(status)
}

// answeredByAnother reports whether the latest result came from another disk than the one that has had CREATE.
func (t *tracked) answeredByAnother() bool {
	installID, result := t.history().InstallID, t.result()
	return result != nil && installID != "" && result.InstallID != "" && result.InstallID != installID
}

func (t *tracked) isOwnMachine(status *node.Status) bool {
	return t.record.InstanceID == "" || status.InstanceID == "" || strings.EqualFold(t.record.InstanceID, status.InstanceID)
}

// inputValues returns the user's values.
func (t *tracked) inputValues() map[string]any {
	values := map[string]any{}
	for name, raw := range t.row.InputValues {
		if name != recordKey {
			values[name], _ = jsonvalue.Decode(raw)
		}
	}
	return values
}

func storedValues(values map[string]any, r record) map[string]json.RawMessage {
	r.Format = recordFormat
	stored := map[string]json.RawMessage{recordKey: encode(r)}
	for name, value := range values {
		if value != nil {
			stored[name] = encode(value)
		}
	}
	return stored
}
