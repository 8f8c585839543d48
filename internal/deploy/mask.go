package deploy

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	// shortestSecretLine passes over lines such as a lone brace.
	shortestSecretLine = 4
	// shortestInputText keeps values such as "true" and "8080" from hiding half of a message.
	shortestInputText = 8
)

// masks maps each text to hide to what stands for it.
type masks map[string]string

// addLines hides a value line by line, so that it is still hidden in output that was cut or indented.
func (m masks) addLines(value, shown string, shortest int) {
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= shortest {
			m[line] = shown
		}
	}
}

func (m masks) replacer() func(string) string {
	delete(m, "")
	var pairs []string
	for _, text := range slices.SortedFunc(maps.Keys(m), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }) {
		pairs = append(pairs, text, m[text])
	}
	return strings.NewReplacer(pairs...).Replace
}

// masker returns a function that hides a result's sensitive outputs in text.
func masker(result *wire.Result, sensitive []string) func(string) string {
	const shown = "(sensitive)"
	hidden := masks{}
	for _, name := range sensitive {
		value := strings.TrimSpace(wire.Text(result.Outputs[name]))
		hidden[value] = shown
		hidden.addLines(value, shown, shortestSecretLine)
	}
	return hidden.replacer()
}

// inputMasker returns a function that shows inputs as ${name}. Terraform does not tell a provider which are sensitive.
func inputMasker(values map[string]any) func(string) string {
	hidden := masks{}
	var add func(value any, shown string)
	add = func(value any, shown string) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				add(item, shown)
			}
		case map[string]any:
			for _, item := range value {
				add(item, shown)
			}
		}
		text := wire.Text(encode(value))
		if len(text) < shortestInputText {
			return
		}
		// As it is, as `bash -x` quotes it, and inside JSON.
		quoted := wire.Quote(text)
		for _, spelling := range []string{text, strings.ReplaceAll(text, "'", `'\''`), string(quoted[1 : len(quoted)-1])} {
			hidden[spelling] = shown
			hidden.addLines(spelling, shown, shortestInputText)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		add(values[name], "${"+name+"}")
	}
	return hidden.replacer()
}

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
