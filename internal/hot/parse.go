package hot

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// parse reads JSON, or else YAML 1.1, as Heat does. An empty document is null.
func parse(data []byte) (*yaml11.Node, *Error) {
	if len(data) > MaxFileSize {
		return nil, errorAt(0, "it is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	data, err := decodeText(data)
	if err != nil {
		return nil, err
	}
	if json.Valid(data) {
		reader := jsonReader{decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
		reader.decoder.UseNumber()
		return reader.read(0)
	}
	root, fault := yaml11.Parse(string(data), yaml11.PureOrC)
	if fault != nil {
		return nil, syntaxError(fault, data)
	}
	document, fault := yaml11.Build(root, &dialect{})
	if fault != nil {
		return nil, errorAt(fault.Line, "%s", fault.Problem)
	}
	return document, nil
}

func syntaxError(fault *yaml11.Error, data []byte) *Error {
	if fault.SecondDocument {
		return errorAt(fault.Line, "%s, and Heat reads only one", fault.Problem)
	}
	lines := bytes.SplitAfterN(data, []byte("\n"), fault.Line+1)
	return errorAt(fault.Line, "not valid YAML: %s%s", fault.Problem, unseenCause(slices.Concat(lines[max(0, fault.Line-2):fault.Line]...)))
}

var leadingTab = regexp.MustCompile(`(?m)^ *\t`)

// unseenCause names what an editor does not show, or a paste brought along, at or just before a fault.
func unseenCause(lines []byte) string {
	switch {
	case leadingTab.Match(lines):
		return "; indent with spaces, not tabs"
	case bytes.ContainsRune(lines, '\u00a0'):
		return "; there is a no-break space on this line or the one before"
	case bytes.Contains(lines, []byte("```")):
		return "; remove the Markdown fence"
	}
	return ""
}
