package softwareconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Types lists Heat's input and output types.
var Types = []string{wire.TypeString, wire.TypeNumber, wire.TypeBoolean, wire.TypeList, wire.TypeJSON}

// CheckName refuses a name that cannot be both an environment variable and the end of a file name.
func CheckName(name string) error {
	switch {
	case name == "" || utf8.RuneCountInString(name) > heat.MaxNameLength:
		return fmt.Errorf("a name must have 1 to %d characters", heat.MaxNameLength)
	case strings.ContainsFunc(name, func(r rune) bool { return r == '=' || r == '/' || r < ' ' }):
		return errors.New(`a name cannot hold "=", "/" or a control character`)
	}
	return nil
}

// CheckValueName refuses a name that a deployment cannot give a value to.
func CheckValueName(name string) error {
	if wire.IsReservedInput(name) || name == wire.InputAttempt || name == wire.InputOutputsPath || name == wire.InputFilesPath {
		return errors.New("each run sets this input itself")
	}
	return CheckName(name)
}

var numberText = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?$`)

// Coerce converts a jsonvalue to an input's type where that loses nothing, since outputs, which are text, feed
// inputs of every type. The error continues a sentence about the input, and never shows the value.
func Coerce(kind string, value any) (any, error) {
	text, isText := value.(string)
	if value == nil || isText && text == "" && kind != wire.TypeString && kind != wire.TypeList && kind != "" {
		return nil, nil // Heat's old spelling of "no default"
	}
	var wanted string
	switch kind {
	case wire.TypeNumber:
		text = strings.TrimSpace(text)
		if numberText.MatchString(text) {
			value = json.Number(text)
		}
		if _, ok := value.(json.Number); ok {
			return value, nil
		}
		wanted = "a number"
	case wire.TypeBoolean:
		text = strings.ToLower(strings.TrimSpace(text))
		if text == "true" || text == "false" {
			value = text == "true"
		}
		if _, ok := value.(bool); ok {
			return value, nil
		}
		wanted = "true or false"
	case wire.TypeList:
		if isText {
			value = jsonvalue.SplitList(text)
		}
		if _, ok := value.([]any); ok {
			return value, nil
		}
		wanted = "a list, or text with commas"
	case wire.TypeJSON:
		if parsed, err := jsonvalue.Decode([]byte(text)); isText && err == nil && jsonvalue.IsCollection(parsed) {
			value = parsed
		}
		if jsonvalue.IsCollection(value) {
			return value, nil
		}
		wanted = "an object or a list, or its JSON text"
	default:
		if isText {
			return text, nil
		}
		if !jsonvalue.IsCollection(value) {
			return string(jsonvalue.Canonical(value)), nil
		}
		kind, wanted = wire.TypeString, `text (type = "Json" takes lists and objects)`
	}
	return nil, fmt.Errorf("has type %s and takes %s, but the value is %s", kind, wanted, jsonvalue.Kind(value))
}

// coerceRaw is Coerce for what Heat returned. That may not fit its type, and then stays as it is.
func coerceRaw(kind string, raw json.RawMessage) any {
	value, _ := jsonvalue.Decode(raw)
	if coerced, err := Coerce(kind, value); err == nil {
		return coerced
	}
	return value
}
