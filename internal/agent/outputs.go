//go:build linux

package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// screenOutputs returns the outputs that may leave the machine, as they were written, and why each other one may not.
func screenOutputs(job hook.Job, written map[string]json.RawMessage) (passed map[string]json.RawMessage, refusals []string) {
	passed = map[string]json.RawMessage{}
	for _, output := range job.Config.Outputs {
		value, given := written[output.Name]
		if !given || output.ErrorOutput && wire.Text(value) == "" { // Heat fails a run for the mere key
			continue
		}
		if fault := outputFault(job, output.Name, value); fault != "" {
			refusals = append(refusals, fmt.Sprintf("output %q was not sent, as it %s", output.Name, fault))
		} else {
			passed[output.Name] = value
		}
	}
	return passed, refusals
}

func outputFault(job hook.Job, name string, value json.RawMessage) string {
	const remedy = "; declare the output with sensitive = true, or leave that out of it"
	if !utf8.Valid(value) {
		return "is not UTF-8 text; encode it as base64"
	}
	if slices.Contains(wire.SensitiveOutputs(job.Config), name) {
		return ""
	}
	if input, found := job.SecretIn(value); found {
		return fmt.Sprintf("holds all or part of the secret input %q%s", input, remedy)
	}
	for _, credential := range credentials(job.Config) {
		if redact.NewFinder(wire.Quote(credential)).FoundIn(value) {
			return "holds the credential with which this run reports" + remedy
		}
	}
	return ""
}
