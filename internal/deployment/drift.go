package deployment

import (
	"cmp"
	"context"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// maxDriftBytes limits what state holds of one deployment's drift.
const maxDriftBytes = 4000

// watchedRun returns the run that the agent compares the machine with, if it does so and that run succeeded.
func (t *tracked) watchedRun() string {
	if !t.record.Watched || t.foreign || t.row.Status != heat.DeploymentComplete || t.row.Action == wire.ActionDelete {
		return ""
	}
	return cmp.Or(t.record.RunID, t.record.LastRunID)
}

// driftIn returns what a status says differs from the latest run, in the machine's own words.
func (t *tracked) driftIn(status *channel.Status) string {
	if status == nil || t.watchedRun() == "" || !t.server().Sent(status) || status.Drift[t.row.ID].RunID != t.watchedRun() {
		return ""
	}
	return cmp.Or(strings.TrimSpace(status.Drift[t.row.ID].Text), "The agent gave no detail.")
}

// findDrift takes the drift from the status that this process has read, and reports whether there is any.
func (t *tracked) findDrift(ctx context.Context) (bool, error) {
	machine, reports := t.channel.(channel.Reporter)
	if t.drift = ""; !reports || t.watchedRun() == "" {
		return false, nil
	}
	status, err := machine.RecentStatus(ctx)
	t.drift = t.driftIn(status)
	return t.drift != "", err
}

// describeDrift returns the drift that was found, fit for state and for a plan. A check may print any input or output.
func (t *tracked) describeDrift(ctx context.Context) (string, error) {
	text := t.drift
	if text == "" {
		return "", nil
	}
	if len(t.record.Sensitive) > 0 {
		if err := t.loadWhole(ctx); err != nil {
			return "", err
		}
		if result := t.result(); result != nil {
			text = run.OutputMask(result, t.record.Sensitive)(text)
		}
	}
	if t.record.InlineDigest != "" { // it has no defaults, whose mask would take a request
		text = redact.ByName(t.inputValues()).Text(text)
	} else {
		text = t.run().InputMask(ctx)(text)
	}
	if text = terminal.Printable(text); len(text) > maxDriftBytes {
		text = strings.ToValidUTF8(text[:maxDriftBytes], "") + "\n[the rest is cut]"
	}
	return text, nil
}

// listedActions returns the actions that run the deployed content, as far as the record knows.
func (r record) listedActions() []string {
	if r.ComponentActions != nil {
		return r.ComponentActions
	}
	return listed(softwareconfig.Content{}, r.Actions)
}
