package records

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// The provider's own keys among a row's output_values.
const (
	// recordedKey names the run whose result the provider has recorded.
	recordedKey = "deploy_run"
	// partialKey says that the archive has more of the result.
	partialKey = "deploy_partial"
	// removedKey is in rows that 0.3.0 wrote. It is no output.
	removedKey = "deploy_run/removed"
)

// Stored is a deployment as it was last read or written. Its methods make no request.
type Stored struct {
	// Row has only a ServerID until the first write.
	Row    heat.Deployment
	Record Record
	// External means that something else made the deployment or its current config.
	External bool
	// FullResult is the latest result, if Heat has only a summary and the rest has been read.
	FullResult *wire.Result
}

// Exists reports whether Heat has the deployment.
func (s Stored) Exists() bool { return s.Row.ID != "" }

// Pending reports whether the latest run has yet to end.
func (s Stored) Pending() bool { return s.Row.Status == heat.DeploymentInProgress }

// RunID is the id by which the agent knows the latest run.
func (s Stored) RunID() string { return cmp.Or(s.Record.RunID, s.Row.ConfigID) }

// Values returns the user's input values.
func (s Stored) Values() map[string]any {
	values := map[string]any{}
	for name, raw := range s.Row.InputValues {
		if name != wire.InputRecord {
			values[name], _ = jsonvalue.Decode(raw)
		}
	}
	return values
}

func (s Stored) outputValues() (values map[string]json.RawMessage) {
	_ = json.Unmarshal(s.Row.OutputValues, &values) // null until the first result
	return values
}

// Result returns the recorded result, or nil if the latest run gave none.
func (s Stored) Result() *wire.Result {
	if s.FullResult != nil {
		return s.FullResult
	}
	if s.Pending() {
		return nil
	}
	var result wire.Result
	if err := json.Unmarshal(s.Row.OutputValues, &result); err != nil {
		return nil
	}
	delete(result.Outputs, recordedKey)
	delete(result.Outputs, partialKey)
	delete(result.Outputs, removedKey)
	exitCode, _ := jsonvalue.Decode(s.outputValues()[exitCodeKey])
	if exitCode == nil && len(result.Outputs) == 0 && result.Stdout == "" && result.Stderr == "" {
		return nil
	}
	return &result
}

// IsSummary reports whether the archive has more of the result than Heat.
func (s Stored) IsSummary() bool { return !s.Pending() && s.outputValues()[partialKey] != nil }

// ResultVersion is empty unless Heat has only a summary. It is then a hash of that, which holds the run's token and so
// differs from run to run.
func (s Stored) ResultVersion() string {
	if !s.IsSummary() {
		return ""
	}
	parts := []any{s.Row.Status, s.Row.StatusReason, s.Row.OutputValues, s.Record.Sensitive, s.Record.KeyFingerprint}
	return fmt.Sprintf("%x", sha256.Sum256(jsonvalue.Canonical(parts)))
}

// ResultRecorded is false while the provider's own run is pending, and also if Heat has ended it by itself.
func (s Stored) ResultRecorded() bool {
	if s.Record.Run == nil {
		return true
	}
	return !s.Pending() && wire.Text(s.outputValues()[recordedKey]) == s.Record.Run.Token
}

// History is the history with the latest run in it.
func (s Stored) History() History {
	history := s.Record.Before
	complete := s.Row.Status == heat.DeploymentComplete
	if s.Row.Action == wire.ActionDelete { // one that did not complete may have undone any part
		return History{Succeeded: history.Succeeded && !complete}
	}
	if !complete {
		return history
	}
	history.Created = true
	history.Succeeded = true
	result := s.Result()
	if history.InstallID == "" && result != nil && s.Record.Run != nil {
		history.InstallID = result.InstallID
	}
	return history
}

// WatchedRun returns the run that the agent compares the machine with, if it does so and that run succeeded.
func (s Stored) WatchedRun() string {
	succeeded := s.Row.Status == heat.DeploymentComplete && s.Row.Action != wire.ActionDelete
	if !s.Record.Watched || s.External || !succeeded {
		return ""
	}
	return cmp.Or(s.Record.RunID, s.Record.LastRunID)
}

// WithoutResult is WithoutValues, but keeps what ResultRecorded needs.
func WithoutResult(row heat.Deployment) heat.Deployment {
	token := Stored{Row: row}.outputValues()[recordedKey]
	row = WithoutValues(row)
	row.OutputValues = wire.Encode(map[string]json.RawMessage{recordedKey: token})
	return row
}
