package records

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/run"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// summaryStreamBytes is how much of each stream Heat gets.
	summaryStreamBytes = 16 << 10
	withheldStream     = "[kept from Heat, as a sensitive output was not written and so cannot be masked]\n"
	exitCodeKey        = "deploy_status_code"
)

// noResult clears output_values, which Heat keeps from run to run and will not set to nothing.
var noResult = json.RawMessage(`{"` + exitCodeKey + `":null}`)

// outputValues returns the output_values that record a run's result, or the lack of one.
func outputValues(result *wire.Result, partial bool, box *channel.Mailbox) json.RawMessage {
	encoded := noResult
	if result != nil {
		encoded = wire.Encode(result)
	}
	var values map[string]json.RawMessage
	_ = json.Unmarshal(encoded, &values) // a result is an object
	if partial {
		values[partialKey] = wire.Encode(true)
	}
	if box != nil {
		values[recordedKey] = wire.Quote(box.Token)
	}
	return wire.Encode(values)
}

// summaryValues is outputValues for a result that an archive has in full.
func summaryValues(result *wire.Result, sensitive []string, box *channel.Mailbox) json.RawMessage {
	if result == nil {
		return outputValues(nil, false, box)
	}
	summary, partial := summarize(*result, sensitive)
	return outputValues(&summary, partial, box)
}

// summarize returns what Heat may hold of a result, and whether that leaves something out.
func summarize(full wire.Result, sensitive []string) (summary wire.Result, partial bool) {
	hide := run.OutputMask(&full, sensitive)
	unmaskable := run.LacksOutput(&full, sensitive)
	stream := func(text string) string {
		text = hide(text)
		switch {
		case unmaskable && text != "":
			return withheldStream
		case len(text) > summaryStreamBytes:
			return wire.CutNotice + strings.ToValidUTF8(text[len(text)-summaryStreamBytes+len(wire.CutNotice):], "")
		}
		return text
	}
	summary = full
	summary.Stdout = stream(full.Stdout)
	summary.Stderr = stream(full.Stderr)
	summary.Reason = hide(full.Reason)
	summary.Notices = nil
	summary.Outputs = maps.Clone(full.Outputs)
	for _, name := range sensitive {
		delete(summary.Outputs, name)
	}
	return summary, summary.Stdout != full.Stdout || summary.Stderr != full.Stderr || len(summary.Outputs) != len(full.Outputs)
}
