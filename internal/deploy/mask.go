package deploy

import (
	"context"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// masker returns a function that hides a result's sensitive outputs in text.
func masker(result *wire.Result, sensitive []string) func(string) string {
	var values []string
	for _, name := range sensitive {
		values = append(values, wire.Text(result.Outputs[name]))
	}
	return redact.Sensitive(values).Text
}

// inputMasker returns a function that shows inputs as ${name}. Terraform does not tell a provider which are sensitive.
func inputMasker(values map[string]any) func(string) string { return redact.ByName(values).Text }

// learnInputs lets messages hide the inputs' defaults too. Without the config they hide the deployment's own values.
func (d *Deployer) learnInputs(ctx context.Context, t *tracked) {
	values := t.inputValues()
	derived, _ := d.config(ctx, t.row.ConfigID)
	for _, input := range restore(derived).Inputs {
		if values[input.Name] == nil {
			values[input.Name], _ = jsonvalue.Decode(input.Value)
		}
	}
	t.inputMask = inputMasker(values)
}

// hideInputs is for text from the machine on its way to an error, the log or status_reason.
func (t *tracked) hideInputs(text string) string {
	if t.inputMask == nil {
		return inputMasker(t.inputValues())(text)
	}
	return t.inputMask(text)
}
