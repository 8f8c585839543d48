package deploy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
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
			SecretsVersion: t.record.SecretsVersion, Group: t.record.Group,
		},
		ID: t.row.ID, Owner: t.record.Owner, Claim: t.record.Claim,
		Action: t.row.Action, Status: t.row.Status, Reason: t.row.StatusReason,
		Guards: t.record.Guards, KeyFingerprint: t.record.KeyFingerprint,
	}
	result := t.result()
	if result == nil {
		return view
	}
	hide := masker(result, t.record.Sensitive)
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

// masker returns a function that hides a result's sensitive outputs in text. It works by line, so that a value
// is still hidden in output that was cut or indented.
func masker(result *wire.Result, sensitive []string) func(string) string {
	const shortestLine = 4 // shorter ones, such as a lone brace, are no secret
	hidden := map[string]bool{}
	for _, name := range sensitive {
		value := strings.TrimSpace(wire.Text(result.Outputs[name]))
		hidden[value] = true
		for line := range strings.Lines(value) {
			if line = strings.TrimSpace(line); len(line) >= shortestLine {
				hidden[line] = true
			}
		}
	}
	delete(hidden, "")
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(hidden), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, text, "(sensitive)")
	}
	return strings.NewReplacer(pairs...).Replace
}
