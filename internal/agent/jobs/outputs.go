//go:build linux

package jobs

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/hook"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ScreenOutputs returns the outputs that may leave the machine, as they were written, and why each other one may not.
func ScreenOutputs(job hook.Job, written map[string]json.RawMessage) (passed map[string]json.RawMessage, refusals []string) {
	passed = map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		value := written[name]
		declaration, declared := declarationOf(job.Config, name)
		if !declared && !job.Config.Extras().AnyOutputs {
			continue
		}
		if declaration.ErrorOutput && wire.Text(value) == "" { // Heat fails a run for the mere key
			continue
		}
		if !declared {
			secret := secretIn(job, wire.Quote(name))
			if secret != "" {
				refusals = append(refusals, "an output was not sent, as its name holds "+secret)
				continue
			}
		}
		fault := outputFault(job, name, value)
		if fault != "" {
			refusals = append(refusals, fmt.Sprintf("output %q was not sent, as it %s", name, fault))
			continue
		}
		passed[name] = value
	}
	return passed, refusals
}

// ErrorOutput names an error output among those that passed, if there is one. It fails the run whatever the exit code.
func ErrorOutput(config wire.Config, passed map[string]json.RawMessage) string {
	for _, declaration := range slices.Backward(config.Outputs) {
		if declaration.ErrorOutput && passed[declaration.Name] != nil {
			return declaration.Name
		}
	}
	return ""
}

// Succeeded reports whether a job's result will count as a success.
func Succeeded(job hook.Job, exit hook.Exit) bool {
	passed, refusals := ScreenOutputs(job, exit.Outputs)
	return exit.Code == 0 && exit.Reason == "" && len(refusals) == 0 && ErrorOutput(job.Config, passed) == ""
}

func declarationOf(config wire.Config, name string) (wire.Output, bool) {
	for _, declaration := range config.Outputs {
		if declaration.Name == name {
			return declaration, true
		}
	}
	return wire.Output{}, false
}

func outputFault(job hook.Job, name string, value json.RawMessage) string {
	if !utf8.Valid(value) {
		return "is not UTF-8 text; encode it as base64"
	}
	if slices.Contains(wire.SensitiveOutputs(job.Config), name) {
		return ""
	}
	secret := secretIn(job, value)
	switch {
	case secret == "":
		return ""
	case job.Config.Extras().AnyOutputs:
		return "holds " + secret + "; leave that out of it, or write it to a file and read that with the ephemeral heat_node_file, " +
			"or move the script to a heat_software_config that declares the output with sensitive = true"
	default:
		return "holds " + secret + "; declare the output with sensitive = true, or leave that out of it"
	}
}

// secretIn describes the secret that a value gives away, if any.
func secretIn(job hook.Job, value json.RawMessage) string {
	input, found := job.SecretIn(value)
	if found {
		return fmt.Sprintf("all or part of the secret input %q", input)
	}
	for _, credential := range credentials(job.Config) {
		if redact.NewFinder(wire.Quote(credential)).FoundIn(value) {
			return "the credential with which this run reports"
		}
	}
	return ""
}
