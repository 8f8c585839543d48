package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A node's container holds what its machine runs and all that comes back. Heat's row is a summary, which is never
// trusted to say what runs. A stack's server has no such archive, as Heat itself delivers to it.

const (
	// summaryStreamBytes is how much of each stream Heat gets.
	summaryStreamBytes = 16 << 10
	withheldStream     = "[kept from Heat, as a sensitive output was not written and so cannot be masked]\n"
	// archiveLag is how long another pipeline may take from storing a run in Heat to storing it in the archive.
	archiveLag = 2 * time.Second
)

// summarize returns what Heat may hold of a result, and whether that is less than the whole.
func summarize(whole wire.Result, sensitive []string) (summary wire.Result, partial bool) {
	hide := masker(&whole, sensitive)
	unwritten := slices.ContainsFunc(sensitive, func(name string) bool { return whole.Outputs[name] == nil })
	stream := func(text string) string {
		switch text = hide(text); {
		case unwritten && text != "":
			return withheldStream
		case len(text) > summaryStreamBytes:
			return wire.CutNotice + strings.ToValidUTF8(text[len(text)-summaryStreamBytes+len(wire.CutNotice):], "")
		}
		return text
	}
	summary = whole
	summary.Stdout, summary.Stderr, summary.Reason, summary.Outputs = stream(whole.Stdout), stream(whole.Stderr), hide(whole.Reason), maps.Clone(whole.Outputs)
	maps.DeleteFunc(summary.Outputs, func(name string, _ json.RawMessage) bool { return slices.Contains(sensitive, name) })
	return summary, summary.Stdout != whole.Stdout || summary.Stderr != whole.Stderr || len(summary.Outputs) != len(whole.Outputs)
}

// archived returns what the archive holds of the deployment, which may be nothing.
func (t *tracked) archived(ctx context.Context) (node.Deployment, error) {
	if t.inArchive == nil && t.archive != nil && t.row.ID != "" {
		found, err := t.archive.ReadDeployment(ctx, t.row)
		if found == nil {
			return node.Deployment{}, err
		}
		t.inArchive = found
	}
	if t.inArchive == nil {
		return node.Deployment{}, nil
	}
	return *t.inArchive, nil
}

func (t *tracked) writeArchive(ctx context.Context, deployment node.Deployment) error {
	if t.archive == nil {
		return nil
	}
	deployment.ConfigID = t.row.ConfigID
	if err := t.archive.WriteDeployment(ctx, t.row, deployment); err != nil {
		return fmt.Errorf("storing the deployment in its node's container: %w", err)
	}
	t.inArchive = &deployment
	return nil
}

// archiveResult ends the run in the archive, and drops its signed URLs and sealed secrets.
func (t *tracked) archiveResult(ctx context.Context, result *wire.Result) error {
	deployment, err := t.archived(ctx)
	if err != nil {
		return err
	}
	if deployment.Pending {
		deployment.Config = new(restore(*deployment.Config).dormant(deployment.Config.Name, t.row.ServerID))
	}
	deployment.Pending, deployment.Result = false, result
	if err := t.writeArchive(ctx, deployment); !errors.Is(err, node.ErrGone) {
		return err
	}
	return nil
}

// loadWhole reads the result from the archive if Heat has only part of it.
func (t *tracked) loadWhole(ctx context.Context) error {
	if t.whole != nil || t.pending() || t.outputValues()[partialKey] == nil {
		return nil
	}
	t.inArchive = nil // another process may have recorded the result
	deployment, err := t.archived(ctx)
	t.whole = deployment.Result
	return err
}

// isDeliverable reports whether the pending run can still reach its server. One that a killed apply stored only in
// Heat cannot, nor one that something else put there.
func (t *tracked) isDeliverable(ctx context.Context) (bool, error) {
	if t.archive == nil {
		return true, nil
	}
	run, err := t.archive.PendingRun(ctx, t.row)
	return run != nil && run.ID == t.runID(), err
}

// migrate copies a deployment that 0.2.0 kept in Heat alone to the archive, so that it can be trusted from now on.
// Clearing the record's mark gains nothing, since what the archive has is never replaced.
func (d *Deployer) migrate(ctx context.Context, t *tracked) error {
	if t.archive == nil || t.record.Archived || t.foreign {
		return nil
	}
	if old, err := t.archive.HadNoArchive(ctx); errors.Is(err, node.ErrGone) {
		return nil
	} else if !old {
		return err
	}
	deployment, err := t.archived(ctx)
	if err == nil && deployment.Config == nil {
		deployment.Actions = t.record.Actions
		if deployment.Config, deployment.Pending, err = d.deployedBefore(ctx, t); err == nil {
			err = t.writeArchive(ctx, deployment)
		}
	}
	if err == nil {
		next := t.record
		next.Archived = true
		err = d.storeRecord(ctx, t, t.inputValues(), next, nil)
	}
	if openstack.HasStatus(err, http.StatusForbidden) { // a plan may have read-only credentials
		return nil
	}
	return err
}

// deployedBefore returns the run that the node's document lists for the deployment, or else the content in Heat.
func (d *Deployer) deployedBefore(ctx context.Context, t *tracked) (config *wire.Config, pending bool, err error) {
	if t.pending() {
		if run, err := t.archive.PendingRun(ctx, t.row); run != nil || err != nil {
			return run, true, err
		}
	}
	derived, err := d.config(ctx, t.row.ConfigID)
	return new(restore(derived).dormant(t.record.Name, t.row.ServerID)), false, err
}

// undelivered names the deployments that Heat has in progress for the node, and that its document leaves out.
func (d *Deployer) undelivered(ctx context.Context, t *tracked) string {
	if t.archive == nil {
		return ""
	}
	suspects := slices.DeleteFunc(slices.Clone(t.archive.Omitted()), func(row heat.Deployment) bool {
		_, own := d.derived.Load(row.ConfigID)
		return own
	})
	if len(suspects) == 0 || openstack.Sleep(ctx, archiveLag) != nil {
		return ""
	}
	_, omitted, _ := d.nodes.PendingRuns(ctx, t.row.ServerID) // only a warning depends on it
	var names []string
	for _, row := range omitted {
		if slices.ContainsFunc(suspects, func(suspect heat.Deployment) bool { return suspect.ConfigID == row.ConfigID }) {
			config, _ := d.config(ctx, row.ConfigID)
			names = append(names, fmt.Sprintf("%q (%s)", config.Name, row.ID))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("Heat has these deployments in progress for %s, but they did not come through its container, so they were not delivered:\n\n%s\n\n"+
		"If an apply was killed as it made one, apply that state again. Otherwise find out who made it, and remove it with `openstack software deployment delete`.",
		t.server(ctx), Indent(strings.Join(names[:min(len(names), mostListed)], "\n")))
}
