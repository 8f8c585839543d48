package hot

import (
	"bytes"
	"encoding/json"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// parse reads JSON, or else YAML 1.1, as Heat does. An empty document is null.
func parse(data []byte) (*yaml11.Node, *Error) {
	if len(data) > MaxFileSize {
		return nil, errorAt(0, "it is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	data, fault := yaml11.ToUTF8(data)
	if fault != nil {
		return nil, errorAt(fault.Line, "%s", fault.Problem)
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
	return errorAt(fault.Line, "%s", fault.Explain(data))
}
