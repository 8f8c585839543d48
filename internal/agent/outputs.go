//go:build linux

package agent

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

// screenOutputs returns the outputs that may leave the machine, as they were written, and why each other one may not.
func screenOutputs(job hook.Job, written map[string]json.RawMessage) (passed map[string]json.RawMessage, refusals []string) {
	passed = map[string]json.RawMessage{}
	for _, name := range slices.Sorted(maps.Keys(written)) {
		value := written[name]
		index := slices.IndexFunc(job.Config.Outputs, func(output wire.Output) bool { return output.Name == name })
		switch declared := index >= 0; {
		case !declared && !job.Config.Extras().AnyOutputs:
			continue
		case declared && job.Config.Outputs[index].ErrorOutput && wire.Text(value) == "": // Heat fails a run for the mere key
			continue
		case !declared && secretIn(job, wire.Quote(name)) != "":
			refusals = append(refusals, "an output was not sent, as its name holds "+secretIn(job, wire.Quote(name)))
			continue
		}
		if fault := outputFault(job, name, value); fault != "" {
			refusals = append(refusals, fmt.Sprintf("output %q was not sent, as it %s", name, fault))
		} else {
			passed[name] = value
		}
	}
	return passed, refusals
}

func outputFault(job hook.Job, name string, value json.RawMessage) string {
	if !utf8.Valid(value) {
		return "is not UTF-8 text; encode it as base64"
	}
	if slices.Contains(wire.SensitiveOutputs(job.Config), name) {
		return ""
	}
	switch secret := secretIn(job, value); {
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
	if input, found := job.SecretIn(value); found {
		return fmt.Sprintf("all or part of the secret input %q", input)
	}
	for _, credential := range credentials(job.Config) {
		if redact.NewFinder(wire.Quote(credential)).FoundIn(value) {
			return "the credential with which this run reports"
		}
	}
	return ""
}
