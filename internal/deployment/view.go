package deployment

import (
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func (t *tracked) view() *Deployment {
	if t.row.ID == "" {
		return nil
	}
	triggers, _ := jsonvalue.Decode(t.record.Triggers)
	view := &Deployment{
		Arguments: Arguments{
			Name: t.record.Name, ServerID: t.row.ServerID, InstanceID: t.record.InstanceID, ConfigID: t.record.SourceID,
			InputValues: t.inputValues(), Triggers: triggers, Actions: t.record.Actions,
			InlineDigest: t.record.InlineDigest, SecretsVersion: t.record.SecretsVersion, Group: t.record.Group,
		},
		ID: t.row.ID, Owner: t.record.Owner, Claim: t.record.Claim,
		Action: t.row.Action, Status: t.row.Status, Reason: t.row.StatusReason,
		Files: t.record.Files, Guards: t.record.Guards, KeyFingerprint: t.record.KeyFingerprint, StableID: t.record.HasStableID(),
	}
	result := t.result()
	if result == nil {
		return view
	}
	if t.whole == nil && t.outputValues()[partialKey] != nil {
		view.partial = t
	}
	if t.whole != nil {
		view.ResultVersion = t.resultVersion()
	}
	hide := run.OutputMask(result, t.record.Sensitive)
	view.Reason = hide(view.Reason)
	view.Result = &Result{map[string]string{}, map[string]string{}, hide(result.Stdout), hide(result.Stderr), result.ExitCode}
	for name, value := range result.Outputs {
		if slices.Contains(t.record.Sensitive, name) {
			view.Result.SensitiveOutputs[name] = wire.Text(value)
		} else {
			view.Result.Outputs[name] = wire.Text(value)
		}
	}
	return view
}
