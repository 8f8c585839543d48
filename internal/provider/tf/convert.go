package tf

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

const (
	maxValueDepth = 64
	// maxNumberBits is the exponent range of the 64-bit floats that OpenStack reads numbers into.
	maxNumberBits = 1023
	// terraformPrecision is the mantissa that Terraform parses numbers with.
	terraformPrecision = 512
)

// ErrUnknown means that a value is not wholly known yet, so whatever depends on it has to wait.
var ErrUnknown = errors.New("the value is not known yet")

// GoValue converts any Terraform value into a jsonvalue. It returns ErrUnknown if any part is unknown.
func GoValue(value attr.Value) (any, error) { return goValueAt(value, 0) }

func goValueAt(value attr.Value, depth int) (any, error) {
	if depth > maxValueDepth {
		return nil, fmt.Errorf("the value is nested more than %d deep", maxValueDepth)
	}
	value = Underlying(value)
	switch {
	case value.IsUnknown():
		return nil, ErrUnknown
	case value.IsNull():
		return nil, nil
	}
	switch value := value.(type) {
	case types.String:
		return value.ValueString(), nil
	case types.Bool:
		return value.ValueBool(), nil
	case types.Number:
		return goNumber(value.ValueBigFloat())
	}
	if items, ok := Elements(value); ok {
		list := make([]any, len(items))
		for i, item := range items {
			var err error
			list[i], err = goValueAt(item, depth+1)
			if err != nil {
				return nil, err
			}
		}
		return list, nil
	}
	fields, ok := Fields(value)
	if !ok {
		return nil, fmt.Errorf("a %T is not supported here", value)
	}
	object := make(map[string]any, len(fields))
	for key, field := range fields {
		var err error
		object[key], err = goValueAt(field, depth+1)
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}

func goNumber(number *big.Float) (json.Number, error) {
	if exponent := number.MantExp(nil); number.IsInf() || exponent > maxNumberBits || exponent < -maxNumberBits {
		return "", errors.New("a number is outside the range that OpenStack can store")
	}
	if number.IsInt() {
		return json.Number(number.Text('f', 0)), nil
	}
	return json.Number(number.Text('f', -1)), nil
}

// Underlying returns what a dynamic value holds, or else the value itself.
func Underlying(value attr.Value) attr.Value {
	if dynamic, ok := value.(types.Dynamic); ok && dynamic.UnderlyingValue() != nil {
		return Underlying(dynamic.UnderlyingValue())
	}
	return value
}

// Fields returns the fields of a known object or map. They may themselves be unknown.
func Fields(value attr.Value) (map[string]attr.Value, bool) {
	switch value := Underlying(value).(type) {
	case types.Object:
		return value.Attributes(), IsSet(value)
	case types.Map:
		return value.Elements(), IsSet(value)
	}
	return nil, false
}

// Elements returns the elements of a known tuple, list or set. They may themselves be unknown.
func Elements(value attr.Value) ([]attr.Value, bool) {
	if sequence, ok := Underlying(value).(interface{ Elements() []attr.Value }); ok {
		return sequence.Elements(), IsSet(value)
	}
	return nil, false
}

// IsSet reports whether a value is known and not null. Its parts may still be unknown.
func IsSet(value attr.Value) bool {
	value = Underlying(value)
	return !value.IsNull() && !value.IsUnknown()
}

// DynamicValue converts a jsonvalue into what HCL's literals give: objects and tuples.
func DynamicValue(value any) types.Dynamic {
	if value == nil {
		return types.DynamicNull()
	}
	return types.DynamicValue(terraformValue(value))
}

func terraformValue(value any) attr.Value {
	ctx := context.Background()
	switch value := value.(type) {
	case string:
		return types.StringValue(value)
	case bool:
		return types.BoolValue(value)
	case json.Number:
		if number, _, err := big.ParseFloat(string(value), 10, terraformPrecision, big.ToNearestEven); err == nil && !number.IsInf() {
			return types.NumberValue(number)
		}
		return types.StringValue(string(value))
	case []any:
		kinds, items := make([]attr.Type, len(value)), make([]attr.Value, len(value))
		for i, item := range value {
			items[i] = terraformValue(item)
			kinds[i] = items[i].Type(ctx)
		}
		return types.TupleValueMust(kinds, items)
	case map[string]any:
		kinds, fields := make(map[string]attr.Type, len(value)), make(map[string]attr.Value, len(value))
		for key, field := range value {
			fields[key] = terraformValue(field)
			kinds[key] = fields[key].Type(ctx)
		}
		return types.ObjectValueMust(kinds, fields)
	}
	return types.StringNull() // a null inside a collection needs some concrete type
}

// DynamicFrom converts anything that encoding/json can write into a dynamic value.
func DynamicFrom(value any) types.Dynamic {
	decoded, _ := jsonvalue.Decode(jsonvalue.Canonical(value))
	return DynamicValue(decoded)
}

// StringMap returns the entries of a map of strings that are set.
func StringMap(value types.Map) map[string]string {
	entries := map[string]string{}
	for key, element := range value.Elements() {
		if text, ok := element.(types.String); ok && IsSet(text) {
			entries[key] = text.ValueString()
		}
	}
	return entries
}

// StringMapValue converts strings into a map, which is empty and not null for nil.
func StringMapValue(entries map[string]string) types.Map {
	elements := make(map[string]attr.Value, len(entries))
	for key, text := range entries {
		elements[key] = types.StringValue(text)
	}
	return types.MapValueMust(types.StringType, elements)
}

// Strings returns the elements of a set of strings. One that is null or unknown is empty.
func Strings(value types.Set) []string {
	var texts []string
	for _, element := range value.Elements() {
		if text, ok := element.(types.String); ok {
			texts = append(texts, text.ValueString())
		}
	}
	return texts
}

// StringSetValue converts strings into a set, which is empty and not null for nil.
func StringSetValue(texts []string) types.Set {
	elements := make([]attr.Value, len(texts))
	for i, text := range texts {
		elements[i] = types.StringValue(text)
	}
	return types.SetValueMust(types.StringType, elements)
}

// OptionalString converts text into a string, which is null if the text is empty.
func OptionalString(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}
