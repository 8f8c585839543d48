package deployment

import (
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func argumentsOf(stored records.Stored) Arguments {
	record := stored.Record
	triggers, _ := jsonvalue.Decode(record.Triggers)
	return Arguments{
		Name: record.Name, ServerID: stored.Row.ServerID, InstanceID: record.InstanceID, ConfigID: record.SourceID,
		InputValues: stored.Values(), Triggers: triggers, Actions: record.Actions,
		InlineDigest: record.InlineDigest, SecretsVersion: record.SecretsVersion, Group: record.Group,
	}
}

// view returns a deployment as callers see it, with its sensitive outputs apart and masked.
func view(stored records.Stored) *Deployment {
	row, record := stored.Row, stored.Record
	deployed := &Deployment{
		Arguments: argumentsOf(stored), ID: row.ID, Owner: record.Owner, Claim: record.Claim,
		Action: row.Action, Status: row.Status, Reason: row.StatusReason,
		Files: record.Files, FilesOwner: record.FilesOwner,
		Guards: record.Guards, KeyFingerprint: record.KeyFingerprint, StableID: record.HasStableID(),
		RolledBack: record.RolledBack, OwesAfter: record.OwesAfter, OwedLabels: record.OwedLabels(),
	}
	if record.Files != "" && record.FilesOwner == "" { // 0.3.0 stored none
		deployed.FilesOwner = ownFiles(stored)
	}
	result := stored.Result()
	if result == nil {
		return deployed
	}
	if stored.FullResult != nil {
		deployed.ResultVersion = stored.ResultVersion()
	}
	hide := run.OutputMask(result, record.Sensitive)
	deployed.Reason = hide(deployed.Reason)
	deployed.Result = &Result{
		Outputs: map[string]string{}, SensitiveOutputs: map[string]string{},
		Stdout: hide(result.Stdout), Stderr: hide(result.Stderr), ExitCode: result.ExitCode,
	}
	for name, value := range result.Outputs {
		if slices.Contains(record.Sensitive, name) {
			deployed.Result.SensitiveOutputs[name] = wire.Text(value)
		} else {
			deployed.Result.Outputs[name] = wire.Text(value)
		}
	}
	return deployed
}
