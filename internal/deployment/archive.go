package deployment

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// A node's container holds what its machine runs and all that comes back. Heat's row is a summary, which is never
// trusted to say what runs. A stack's server has no such archive, as Heat itself delivers to it.

const (
	// summaryStreamBytes is how much of each stream Heat gets.
	summaryStreamBytes = 16 << 10
	withheldStream     = "[kept from Heat, as a sensitive output was not written and so cannot be masked]\n"
)

// summarize returns what Heat may hold of a result, and whether that is less than the whole.
func summarize(whole wire.Result, sensitive []string) (summary wire.Result, partial bool) {
	hide := run.OutputMask(&whole, sensitive)
	unwritten := hasUnwritten(&whole, sensitive)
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

func hasUnwritten(result *wire.Result, outputs []string) bool {
	return slices.ContainsFunc(outputs, func(name string) bool { return result.Outputs[name] == nil })
}

// archived returns what the archive holds of the deployment, which may be nothing.
func (t *tracked) archived(ctx context.Context) (channel.Entry, error) {
	if t.inArchive == nil && t.archive != nil && t.row.ID != "" {
		found, err := t.archive.ReadEntry(ctx, t.row)
		if found == nil {
			return channel.Entry{}, err
		}
		t.inArchive = found
	}
	if t.inArchive == nil {
		return channel.Entry{}, nil
	}
	return *t.inArchive, nil
}

func (t *tracked) writeArchive(ctx context.Context, deployment channel.Entry) error {
	if t.archive == nil {
		return nil
	}
	deployment.ConfigID = t.row.ConfigID
	if err := t.archive.WriteEntry(ctx, t.row, deployment); err != nil {
		t.inArchive = nil // the write may have landed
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
		deployment.Config = new(softwareconfig.Restore(*deployment.Config).Inactive(deployment.Config.Name, t.row.ServerID))
	}
	deployment.Pending, deployment.Result = false, result
	if err := t.writeArchive(ctx, deployment); !errors.Is(err, channel.ErrGone) {
		return err
	}
	return nil
}

// loadWhole reads the result from the archive if Heat has only part of it.
func (t *tracked) loadWhole(ctx context.Context) error {
	if t.whole != nil || t.Pending() || t.outputValues()[partialKey] == nil {
		return nil
	}
	t.inArchive = nil // another process may have recorded the result
	deployment, err := t.archived(ctx)
	t.whole = deployment.Result
	return err
}

// resultVersion is empty unless the archive has more of the result than Heat. Otherwise it is a hash of Heat's summary,
// which holds the run's token and so differs from run to run.
func (t *tracked) resultVersion() string {
	if t.Pending() || t.outputValues()[partialKey] == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(jsonvalue.Canonical([]any{t.row.Status, t.row.StatusReason, t.row.OutputValues, t.record.Sensitive, t.record.KeyFingerprint})))
}

// isUndeliverable reports whether the pending run can never reach its server, since the archive lacks it: a killed
// apply stored it only in Heat, or something else put it there.
func (t *tracked) isUndeliverable(ctx context.Context) (bool, error) {
	if t.archive == nil {
		return false, nil
	}
	archived, err := t.archive.PendingRun(ctx, t.row)
	return archived == nil || archived.ID != t.runID(), err
}

func (t *tracked) predatesArchive(ctx context.Context) (bool, error) {
	if t.archive == nil {
		return false, nil
	}
	return t.archive.PredatesArchive(ctx)
}
