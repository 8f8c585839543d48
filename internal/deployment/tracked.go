package deployment

import (
	"cmp"
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// tracked is a deployment as Heat has it, and the way to its server.
type tracked struct {
	*Deployer
	row     heat.Deployment
	record  record
	channel channel.Channel
	// archive is nil for a channel that keeps nothing. inArchive is what it holds, once that has been read or written.
	archive   channel.Archive
	inArchive *channel.Entry
	// whole is the latest result, where Heat has only part of it.
	whole *wire.Result
	// ending is how the run that this call saw end did so.
	ending run.Ending
	// foreign means that something else made the deployment or its current config.
	foreign bool
	// saved means that this call has stored the arguments that it was given.
	saved bool
	// previousClaim is the one that a Create has replaced with its own.
	previousClaim string
	// began is when this call's timeout started to count.
	began time.Time
	// obstacle is what last kept a node from taking the pending run, if the node has said.
	obstacle string
	// drift is what the machine has said of the latest run, with nothing masked.
	drift string
	// cleaning is the removal of what earlier runs left, which goes on beside a wait.
	cleaning sync.WaitGroup
	// removedConfig is the config that the cleaning has removed, once it has.
	removedConfig atomic.Pointer[string]
}

func (d *Deployer) track(ctx context.Context, row heat.Deployment) (*tracked, error) {
	stored, err := recordOf(row)
	if err != nil {
		return nil, err
	}
	t := &tracked{Deployer: d, row: row, foreign: stored == nil || stored.ConfigID != row.ConfigID}
	if stored != nil {
		t.record = *stored
		t.reconnect()
	} else if err := t.connect(ctx); err != nil {
		return nil, err
	}
	if t.foreign {
		derived, err := d.configs.Get(ctx, row.ConfigID)
		if err != nil {
			return nil, err
		}
		deployed := softwareconfig.Restore(derived)
		if stored == nil {
			t.record.Name, t.record.Before.Created = derived.Name, row.Action != wire.ActionCreate
		} else {
			t.record.SourceID, t.record.InlineDigest, t.record.ReplacedID = row.ConfigID, "", stored.ConfigID
		}
		t.record.Digest, t.record.Guards, t.record.Sensitive = deployed.Digest(nil, ""), deployed.Guards(), deployed.SensitiveOutputs
		t.record.ConfigID, t.record.Run, t.record.RunID, t.record.LastRunID = row.ConfigID, nil, "", ""
	}
	return t, nil
}

// connect finds the channel to a server whose route is not in the record yet.
func (t *tracked) connect(ctx context.Context) (err error) {
	t.channel, t.record.Route, err = t.channels.Find(ctx, t.row.ServerID)
	t.archive, _ = t.channel.(channel.Archive)
	return err
}

// reconnect opens a fresh channel, which remembers nothing of the server.
func (t *tracked) reconnect() {
	t.channel = t.channels.Open(t.row.ServerID, t.record.Route)
	t.archive, _ = t.channel.(channel.Archive)
}

func (t *tracked) runID() string { return cmp.Or(t.record.RunID, t.row.ConfigID) }

// result returns the recorded result, or nil if the latest run gave none.
func (t *tracked) result() *wire.Result {
	var present struct {
		Code any `json:"deploy_status_code"`
	}
	var result wire.Result
	if t.whole != nil {
		return t.whole
	}
	if t.Pending() || json.Unmarshal(t.row.OutputValues, &present) != nil || json.Unmarshal(t.row.OutputValues, &result) != nil {
		return nil
	}
	delete(result.Outputs, recordedKey)
	delete(result.Outputs, partialKey)
	delete(result.Outputs, removedKey)
	if present.Code == nil && len(result.Outputs) == 0 && result.Stdout == "" && result.Stderr == "" {
		return nil
	}
	return &result
}

// recorded reports whether the provider, and not Heat's own pick-up, ended the latest run.
func (t *tracked) recorded() bool {
	return t.record.Run == nil || !t.Pending() && wire.Text(t.outputValues()[recordedKey]) == t.record.Run.Token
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

// inputValues returns the user's values.
func (t *tracked) inputValues() map[string]any {
	values := map[string]any{}
	for name, raw := range t.row.InputValues {
		if name != wire.InputRecord {
			values[name], _ = jsonvalue.Decode(raw)
		}
	}
	return values
}
