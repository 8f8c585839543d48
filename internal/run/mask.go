package run

import (
	"context"
	"maps"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	tailLines = 20
	tailBytes = 4000
)

// OutputMask returns a function that hides a result's sensitive outputs in text.
func OutputMask(result *wire.Result, sensitive []string) func(string) string {
	var values []string
	for _, name := range sensitive {
		values = append(values, wire.Text(result.Outputs[name]))
	}
	return despiteColours(redact.Sensitive(values).Stream)
}

// despiteColours has hide also find a value with control characters inside it, which a terminal or LastLines would
// put together again. Only a text that has such a value loses its control characters.
func despiteColours(hide func(string) string) func(string) string {
	return func(text string) string {
		text = hide(text)
		plain := terminal.Printable(text)
		if plain == text {
			return text
		}
		hidden := hide(plain)
		if hidden == plain {
			return text
		}
		return hidden
	}
}

// InputMask returns a function that shows inputs as ${name}, for text from the machine on its way to an error or the
// log. It hides all of them, since Terraform does not tell a provider which are sensitive.
func (r *Run) InputMask(ctx context.Context) func(string) string {
	content, _ := r.Record.Content(ctx) // it only adds the defaults
	return r.inputMask(content.Inputs)
}

// ContentMask is InputMask for a run that has ended.
func ContentMask(content softwareconfig.Content) func(string) string {
	return new(Run).inputMask(content.Inputs)
}

// StreamMask is InputMask for all of stdout or stderr, which may stop within a value.
func (r *Run) StreamMask(ctx context.Context) func(string) string {
	content, _ := r.Record.Content(ctx) // it only adds the defaults
	return r.streamMask(content.Inputs)
}

// ContentStreamMask is StreamMask for a run that has ended.
func ContentStreamMask(content softwareconfig.Content) func(string) string {
	return new(Run).streamMask(content.Inputs)
}

func (r *Run) streamMask(declared []wire.Input) func(string) string {
	inputs := r.namedInputs(declared)
	return despiteColours(func(text string) string { return inputs.Stream(r.secrets.Text(text)) })
}

func (r *Run) inputMask(declared []wire.Input) func(string) string {
	inputs := r.namedInputs(declared)
	return despiteColours(func(text string) string { return inputs.Text(r.secrets.Text(text)) })
}

// lineMask is InputMask for lines that the agent may have cut within a value. The agent has hidden the secret inputs,
// but not one that was printed with colours inside it.
func (r *Run) lineMask(ctx context.Context) func(string) string {
	content, _ := r.Record.Content(ctx) // it only adds the defaults
	inputs := r.namedInputs(content.Inputs)
	return func(text string) string {
		text = r.secrets.Text(text)
		if strings.Contains(text, wire.LineCut) {
			return inputs.CutAt(wire.LineCut).Text(text)
		}
		return inputs.Text(text)
	}
}

func (r *Run) namedInputs(declared []wire.Input) redact.Replacer {
	values := maps.Collect(maps.All(r.InputValues))
	for _, input := range declared {
		if values[input.Name] == nil {
			values[input.Name], _ = jsonvalue.Decode(input.Value)
		}
	}
	return redact.ByName(values)
}

// LastLines returns the end of a machine's output, fit for a message.
func LastLines(text string) string {
	if rest, cut := strings.CutPrefix(text, wire.CutNotice); cut { // half a line may hold half a value, which no mask matches
		_, laterLines, _ := strings.Cut(rest, "\n")
		if laterLines != "" {
			text = wire.CutNotice + laterLines
		}
	}
	text = strings.TrimRight(text, " \r\n\t")
	lines := strings.Split(terminal.Printable(text[max(0, len(text)-tailBytes):]), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}
