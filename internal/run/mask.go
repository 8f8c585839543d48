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

// Mask is for text from a machine on its way to an error or the log. It hides secrets, and shows inputs as ${name}:
// all of them, since Terraform does not tell a provider which are sensitive.
type Mask struct {
	secrets *redact.Mask
	inputs  redact.Replacer
	// hideOutputs is nil until there is a result.
	hideOutputs func(string) string
}

// Mask returns the mask for this run's inputs.
func (r *Run) Mask(ctx context.Context) Mask {
	content, _ := r.Record.Content(ctx) // it only adds the defaults
	return r.maskFor(content.Inputs)
}

// ContentMask returns the mask for a run that has ended.
func ContentMask(content softwareconfig.Content) Mask {
	return new(Run).maskFor(content.Inputs)
}

// ValuesMask returns the mask for a run that has ended, and whose inputs have no defaults.
func ValuesMask(values map[string]any) Mask {
	return Mask{secrets: new(redact.Mask), inputs: redact.ByName(values)}
}

func (r *Run) maskFor(declared []wire.Input) Mask {
	values := maps.Collect(maps.All(r.InputValues))
	for _, input := range declared {
		if values[input.Name] == nil {
			values[input.Name], _ = jsonvalue.Decode(input.Value)
		}
	}
	return Mask{secrets: &r.secrets, inputs: redact.ByName(values)}
}

// WithOutputs returns a mask that also hides a result's sensitive outputs, if there is a result.
func (m Mask) WithOutputs(result *wire.Result, sensitive []string) Mask {
	if result != nil {
		m.hideOutputs = OutputMask(result, sensitive)
	}
	return m
}

// Text masks a whole message.
func (m Mask) Text(text string) string { return m.hide(text, m.inputs.Text) }

// Stream masks all of stdout or stderr, which may stop within a value.
func (m Mask) Stream(text string) string { return m.hide(text, m.inputs.Stream) }

func (m Mask) hide(text string, hideInputs func(string) string) string {
	if m.hideOutputs != nil {
		text = m.hideOutputs(text)
	}
	hide := despiteColours(func(text string) string { return hideInputs(m.secrets.Text(text)) })
	return hide(text)
}

// lines masks lines that the agent may have cut within a value. The agent has hidden the secret inputs, but not one
// that was printed with colours inside it.
func (m Mask) lines(text string) string {
	text = m.secrets.Text(text)
	if strings.Contains(text, wire.LineCut) {
		return m.inputs.CutAt(wire.LineCut).Text(text)
	}
	return m.inputs.Text(text)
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
