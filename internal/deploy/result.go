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
	"sync"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// collect records the latest run's result if it has arrived. It does so even after Heat has picked it up,
// since Heat keeps an earlier run's outputs and drops what it does not know.
func (d *Deployer) collect(ctx context.Context, t *tracked) error {
	if t.record.Run == nil && t.pending() {
		return d.collectForeign(ctx, t)
	}
	if t.recorded() {
		return nil
	}
	result, err := t.channel.Result(ctx, *t.record.Run)
	switch {
	case result != nil:
		return d.accept(ctx, t, *result)
	case err == nil && t.pending() && time.Now().After(t.record.Run.Expires):
		return d.end(ctx, t, nil, heat.DeploymentFailed,
			"The run's signed URLs expired on "+t.record.Run.Expires.Format(time.DateOnly)+", before the server had answered")
	}
	return err
}

// collectForeign follows a run that another tool started, whose result only Heat knows where to find.
func (d *Deployer) collectForeign(ctx context.Context, t *tracked) error {
	row, err := d.heat.PickUpSignal(ctx, t.row.ID)
	if err != nil || row.ConfigID != t.row.ConfigID {
		return openstack.IgnoreNotFound(err) // the next reload says what became of it
	}
	if t.row = row; !t.pending() {
		unpublish(ctx, t)
	}
	return nil
}

// unpublish takes an ended run out of the node's document. If that fails, the agent's journal keeps it from running again.
func unpublish(ctx context.Context, t *tracked) {
	if err := t.channel.Publish(ctx); !errors.Is(err, node.ErrGone) {
		logFailure(ctx, "take the run out of the node's document", err)
	}
}

// accept judges a result as Heat does, and records it.
func (d *Deployer) accept(ctx context.Context, t *tracked, result wire.Result) error {
	derived, err := d.config(ctx, t.row.ConfigID)
	if err != nil {
		return err
	}
	result.Outputs = maps.Clone(result.Outputs)
	maps.DeleteFunc(result.Outputs, func(name string, _ json.RawMessage) bool {
		return !slices.ContainsFunc(derived.Outputs, func(output wire.Output) bool { return output.Name == name })
	})
	result = result.Fit()
	d.learnInputs(ctx, t)
	hideOutputs := masker(&result, t.record.Sensitive)
	hide := func(text string) string { return t.hideInputs(hideOutputs(text)) }
	var faults []string
	if result.Reason != "" && result.ExitCode != 0 {
		faults = append(faults, hide(result.Reason))
	} else if result.ExitCode != 0 {
		faults = append(faults, fmt.Sprintf("Exited with code %d", result.ExitCode))
	}
	for _, output := range derived.Outputs {
		if value, present := result.Outputs[output.Name]; present && output.ErrorOutput {
			faults = append(faults, fmt.Sprintf("The error output %q was set: %s", output.Name, strings.TrimSpace(hide(wire.Text(value)))))
		}
	}
	if len(faults) == 0 {
		return d.end(ctx, t, &result, heat.DeploymentComplete, "Outputs received")
	}
	return d.end(ctx, t, &result, heat.DeploymentFailed, strings.Join(faults, "\n"))
}

// forHeat returns the output values that record a result, or the lack of one.
func (t *tracked) forHeat(result *wire.Result, sensitive []string) json.RawMessage {
	encoded, partial := noResult, false
	if result != nil {
		summary := *result
		if t.archive != nil {
			summary, partial = summarize(summary, sensitive)
		}
		encoded = encode(summary)
	}
	var values map[string]json.RawMessage
	_ = json.Unmarshal(encoded, &values) // a result is an object
	if partial {
		values[partialKey] = encode(true)
	}
	if t.record.Run != nil {
		values[recordedKey] = wire.Quote(t.record.Run.Token)
	}
	return encode(values)
}

// end records how a run ended, and then takes it out of the channel.
func (d *Deployer) end(ctx context.Context, t *tracked, result *wire.Result, status, reason string) error {
	ctx, cancel := openstack.Grace(ctx)
	defer cancel()
	change := heat.Deployment{Status: status, StatusReason: heat.StorableReason(reason), OutputValues: t.forHeat(result, t.record.Sensitive)}
	// Heat comes last, since a result that it has recorded is not looked for again.
	err := t.archiveResult(ctx, result)
	if err == nil {
		if _, err = d.heat.UpdateDeployment(ctx, t.row.ID, change); err != nil {
			err = fmt.Errorf("recording the result in Heat: %w", err)
		}
	}
	if err != nil && !openstack.HasStatus(err, http.StatusForbidden) {
		return err
	}
	t.whole = result
	t.row.Status, t.row.StatusReason, t.row.OutputValues = status, change.StatusReason, change.OutputValues
	if err != nil {
		return nil // a plan with read-only credentials still sees the result; an apply records it
	}
	// The outcome is safe. What fails below is made good by the next run or the delete.
	var clearing sync.WaitGroup
	if box := t.record.Run; box != nil {
		clearing.Go(func() { logFailure(ctx, "remove the run's objects", t.channel.Clear(ctx, *box, result != nil)) })
	}
	unpublish(ctx, t)
	clearing.Wait()
	return nil
}
