package deployment

import (
	"cmp"
	"context"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxDriftBytes limits what state holds of one deployment's drift.
const maxDriftBytes = 4000

// driftIn returns what a status says differs from the latest run, in the machine's own words. With no drift, its Text is empty.
func driftIn(stored records.Stored, status *channel.Status) wire.Drift {
	if status == nil || !sentBy(status, stored.Record.InstanceID) {
		return wire.Drift{}
	}
	drift := status.Drift[stored.Row.ID]
	if drift.RunID == "" || drift.RunID != stored.WatchedRun() {
		return wire.Drift{}
	}
	drift.Text = cmp.Or(strings.TrimSpace(drift.Text), "The agent gave no detail.")
	return drift
}

// addDrift gives a deployment the drift that a status reports.
func (l *latestRun) addDrift(ctx context.Context, deployed *Deployment, status *channel.Status) error {
	drift := driftIn(l.keeper.Stored(), status)
	if drift.Text == "" {
		return nil
	}
	if len(l.keeper.Stored().Record.Sensitive) > 0 {
		if err := l.keeper.LoadResult(ctx); err != nil {
			return err
		}
	}
	stored := l.keeper.Stored()
	mask := run.ValuesMask(stored.Values())
	if stored.Record.InlineDigest == "" { // a config has defaults too, which take a request
		mask = l.run().Mask(ctx)
	}
	deployed.Drift = describeDrift(stored, drift.Text, mask)
	deployed.DriftUnrepairable = drift.NoRepair
	return nil
}

// describeDrift makes a machine's words fit for state and for a plan. A check may print any input or output.
func describeDrift(stored records.Stored, text string, inputs run.Mask) string {
	mask := inputs.WithOutputs(stored.Result(), stored.Record.Sensitive)
	text = terminal.Printable(mask.Text(text))
	if len(text) > maxDriftBytes {
		return strings.ToValidUTF8(text[:maxDriftBytes], "") + "\n[the rest is cut]"
	}
	return text
}
