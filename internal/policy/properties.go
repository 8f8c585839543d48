package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

// Unknown stands for a part of the properties that only an apply can give.
type Unknown struct{}

// MarshalJSON fails, so that an Unknown is never sent and equals nothing.
func (Unknown) MarshalJSON() ([]byte, error) { return nil, errors.New("the value is not known yet") }

// reader checks a value against its schema and returns it as Senlin understands it: nulls dropped, and scalars of
// the declared type. Its errors name the property and never show the value, which may be sensitive.
type reader struct{ withDefaults bool }

func (r reader) value(path string, property senlin.Property, value any) (any, error) {
	if _, unknown := value.(Unknown); unknown {
		return value, nil
	}
	switch property.Type {
	case "Map":
		return r.object(path, property.Schema, value)
	case "List":
		return r.list(path, property.Schema["*"], value)
	}
	converted, wanted := scalar(property.Type, value)
	if wanted != "" {
		return nil, wrongKind(path, wanted, value)
	}
	return converted, checkAllowed(path, property, converted)
}

func wrongKind(path, wanted string, value any) error {
	if _, isNumber := value.(json.Number); isNumber && wanted == wholeNumber {
		return fmt.Errorf("%s must be %s", path, wanted)
	}
	return fmt.Errorf("%s must be %s, not %s", path, wanted, jsonvalue.Kind(value))
}

func (r reader) object(path string, schema map[string]senlin.Property, value any) (any, error) {
	given, ok := value.(map[string]any)
	if !ok {
		return nil, wrongKind(path, "an object", value)
	}
	if schema == nil {
		return given, nil
	}
	keys := slices.Sorted(maps.Keys(schema))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if _, known := schema[key]; !known && given[key] != nil {
			return nil, fmt.Errorf("%s has the unknown key %q; %s", path, key, suggest.Hint(key, keys))
		}
	}
	object := map[string]any{}
	for _, key := range keys {
		property := schema[key]
		if given[key] != nil {
			field, err := r.value(path+"."+key, property, given[key])
			if err != nil {
				return nil, err
			}
			// Senlin fills in an empty object that it is sent, but not one that is the default: sending
			// a deletion policy's `hooks = {}` would turn hooks on.
			if !isEmptyObject(property.Default) || !isEmptyObject(withoutNulls(given[key])) {
				object[key] = field
				continue
			}
		}
		switch {
		case property.Default != nil && r.withDefaults:
			object[key], _ = scalar(property.Type, property.Default)
		case property.Default == nil && property.Required:
			return nil, fmt.Errorf("%s.%s is required", path, key)
		}
	}
	return object, nil
}

func isEmptyObject(value any) bool {
	object, ok := value.(map[string]any)
	return ok && len(object) == 0
}

func withoutNulls(value any) any {
	object, ok := value.(map[string]any)
	if !ok {
		return value
	}
	object = maps.Clone(object)
	maps.DeleteFunc(object, func(_ string, field any) bool { return field == nil })
	return object
}

func (r reader) list(path string, item senlin.Property, value any) (any, error) {
	given, ok := value.([]any)
	if !ok {
		return nil, wrongKind(path, "a list", value)
	}
	list := make([]any, len(given))
	for i := range given {
		var err error
		list[i], err = r.value(fmt.Sprintf("%s[%d]", path, i), item, given[i])
		if err != nil {
			return nil, err
		}
	}
	return list, nil
}

const wholeNumber = "a whole number"

var (
	decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	// The words that Senlin takes for booleans.
	trueWords  = []string{"true", "t", "yes", "y", "on", "1"}
	falseWords = []string{"false", "f", "no", "n", "off", "0"}
)

// scalar converts as Senlin does, which matters because a Terraform map turns mixed values into strings.
// If it cannot, it says what it wanted. A type that it does not know takes anything.
func scalar(propertyType string, value any) (converted any, wanted string) {
	text, isScalar := scalarText(value)
	switch propertyType {
	case "String":
		if !isScalar {
			return nil, "a string"
		}
		return text, ""
	case "Boolean":
		word := strings.ToLower(strings.TrimSpace(text))
		if !slices.Contains(trueWords, word) && !slices.Contains(falseWords, word) {
			return nil, "true or false"
		}
		return slices.Contains(trueWords, word), ""
	case "Number":
		if number, ok := parseNumber(text); ok {
			return number, ""
		}
		return nil, "a number"
	case "Integer":
		if number, ok := parseNumber(text); ok && !strings.Contains(string(number), ".") {
			return number, ""
		}
		return nil, wholeNumber
	}
	return value, ""
}

func scalarText(value any) (text string, isScalar bool) {
	switch value := value.(type) {
	case string:
		return value, true
	case bool:
		return strconv.FormatBool(value), true
	case json.Number:
		return string(value), true
	}
	return "", false
}

// parseNumber gives all spellings of a number the same one.
func parseNumber(text string) (json.Number, bool) {
	text = strings.TrimSpace(text)
	if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
		return json.Number(strconv.FormatInt(integer, 10)), true
	}
	float, err := strconv.ParseFloat(text, 64)
	if err != nil || !decimal.MatchString(text) {
		return "", false
	}
	return json.Number(jsonvalue.Canonical(float)), true
}

func checkAllowed(path string, property senlin.Property, value any) error {
	for _, constraint := range property.Constraints {
		allowed, isList := constraint.Constraint.([]any)
		if constraint.Type != "AllowedValues" || !isList {
			continue
		}
		words := make([]string, len(allowed))
		for i, choice := range allowed {
			choice, _ = scalar(property.Type, choice)
			words[i], _ = scalarText(choice)
		}
		if text, _ := scalarText(value); !slices.Contains(words, text) {
			return fmt.Errorf("%s must be one of %s", path, strings.Join(words, ", "))
		}
	}
	return nil
}
