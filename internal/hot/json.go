package hot

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/yaml11"
)

// jsonReader reads text that is known to be valid JSON.
type jsonReader struct {
	decoder *json.Decoder
	data    []byte
	offset  int64
	line    int
}

func (r *jsonReader) token() json.Token {
	token, _ := r.decoder.Token()
	end := r.decoder.InputOffset()
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	return token
}

func (r *jsonReader) read(depth int) (*yaml11.Node, *Error) {
	token := r.token()
	if depth > MaxDepth {
		return nil, errorAt(r.line, "%s", errTooDeep)
	}
	opening, isCollection := token.(json.Delim)
	if !isCollection {
		return r.scalar(token)
	}
	result := &yaml11.Node{Kind: yaml11.List, Line: r.line}
	if opening == '{' {
		result = yaml11.NewMap(r.line)
	}
	for r.decoder.More() {
		var key string
		if result.Kind == yaml11.Map {
			key, _ = r.token().(string)
		}
		item, err := r.read(depth + 1)
		if err != nil {
			return nil, err
		}
		if result.Kind == yaml11.Map {
			result.Set(key, item)
		} else {
			result.Items = append(result.Items, item)
		}
	}
	r.token()
	return result, nil
}

func (r *jsonReader) scalar(token json.Token) (*yaml11.Node, *Error) {
	scalar := yaml11.FromValue(token)
	if scalar.Kind == yaml11.Number && strings.ContainsAny(scalar.Text, ".eE") {
		var finite bool
		scalar, finite = yaml11.Scalar("!!float", scalar.Text)
		if !finite {
			return nil, errorAt(r.line, "%s", errNumber)
		}
	}
	scalar.Line = r.line
	return scalar, nil
}
