package hot

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// ParameterType is a parameter's type, in the words of a HOT template.
type ParameterType string

// The types that Heat knows.
const (
	String  ParameterType = "string"
	Number  ParameterType = "number"
	Boolean ParameterType = "boolean"
	List    ParameterType = "comma_delimited_list"
	JSON    ParameterType = "json"
)

// Parameter is a template's declaration of a parameter.
type Parameter struct {
	Type    ParameterType
	Default any
	Hidden  bool
}

// Natural returns what Heat makes of a value: "80" is a number, "a,b" a list. A value that Heat would refuse is unchanged.
func (p Parameter) Natural(value any) any {
	text, isScalar := pythonText(value)
	if items, isList := value.([]any); isList && p.Type == List {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = Parameter{Type: String}.Natural(item)
		}
		return list
	}
	if !isScalar {
		return value
	}
	switch p.Type {
	case String:
		return text
	case Number:
		if number, ok := numberFromText(strings.TrimSpace(text)); ok {
			return number
		}
	case Boolean:
		switch strings.ToLower(strings.TrimSpace(text)) {
		case "1", "t", "true", "on", "y", "yes":
			return true
		case "0", "f", "false", "off", "n", "no":
			return false
		}
	case List:
		if _, isText := value.(string); isText {
			return jsonvalue.SplitList(text)
		}
	case JSON:
		// Text that holds a JSON string or null stays as it is, or Heat would decode it twice.
		decoded, _ := jsonvalue.Decode([]byte(text))
		switch decoded.(type) {
		case map[string]any, []any, bool, json.Number:
			return decoded
		}
	}
	return value
}

// Same tells whether Heat makes the same of two values.
func (p Parameter) Same(a, b any) bool {
	return jsonvalue.Equal(p.Natural(a), p.Natural(b))
}

func numberFromText(text string) (json.Number, bool) {
	if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
		return json.Number(strconv.FormatInt(integer, 10)), true
	}
	decoded, _ := jsonvalue.Decode([]byte(text))
	number, ok := decoded.(json.Number)
	return number, ok
}

// pythonText spells a string, number or bool as Python's str does.
func pythonText(value any) (string, bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case json.Number:
		return string(value), true
	case bool:
		if value {
			return "True", true
		}
		return "False", true
	}
	return "", false
}
