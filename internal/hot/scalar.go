package hot

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue/yaml11"
)

var (
	errNumber = errors.New("this number cannot be sent to Heat; quote it if it is meant as text")
	// The tag is not shown, as it may be a password that starts with !.
	errUnknownTag = errors.New("a value that starts with ! is a YAML tag, and this one cannot be sent to Heat; put text in quotes, and write functions as maps")
)

// taggedTypes are the tags that Heat reads into JSON. It keeps dates as text.
var taggedTypes = map[string]yaml11.Type{
	"!!str": yaml11.String, "!!timestamp": yaml11.String, "!!null": yaml11.Null, "!!bool": yaml11.Bool, "!!int": yaml11.Int, "!!float": yaml11.Float,
}

func scalarValue(source *yaml.Node) (any, error) {
	text, scalarType := source.Value, yaml11.String
	if source.Style&yaml.TaggedStyle != 0 {
		var known bool
		if scalarType, known = taggedTypes[source.Tag]; !known {
			return nil, errUnknownTag
		}
	} else if source.Style == 0 {
		scalarType = yaml11.TypeOf(text)
	}
	switch scalarType {
	case yaml11.Null:
		return nil, nil
	case yaml11.Bool:
		if value, ok := yaml11.ParseBool(text); ok {
			return value, nil
		}
		return nil, errors.New("!!bool takes true or false")
	case yaml11.Int:
		if value, ok := yaml11.ParseInt(text); ok {
			return json.Number(value.String()), nil
		}
		return nil, errNumber
	case yaml11.Float:
		return floatValue(text)
	}
	return text, nil
}

// floatValue spells the number as Python does, since that is what a string parameter makes of it.
func floatValue(text string) (json.Number, error) {
	value, ok := yaml11.ParseFloat(text)
	if !ok {
		return "", errNumber
	}
	if size := math.Abs(value); size != 0 && (size < 1e-4 || size >= 1e16) {
		return json.Number(strconv.FormatFloat(value, 'e', -1, 64)), nil
	}
	spelt := strconv.FormatFloat(value, 'f', -1, 64)
	if !strings.Contains(spelt, ".") {
		spelt += ".0"
	}
	return json.Number(spelt), nil
}
