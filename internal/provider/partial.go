package provider

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// unknownPart stands for what is not known yet in a value from knownParts.
type unknownPart struct{}

// knownParts is goValue for checks that can be made on part of a value.
func knownParts(value attr.Value) (any, error) {
	whole, err := goValue(value)
	if !errors.Is(err, errUnknown) {
		return whole, err
	}
	fields, isObject := fieldsOf(value)
	if !isObject {
		return unknownPart{}, nil
	}
	object := map[string]any{}
	for key, field := range fields {
		if object[key], err = knownParts(field); err != nil {
			return nil, err
		}
	}
	return object, nil
}

func hasUnknownPart(value any) bool {
	object, _ := value.(map[string]any)
	return value == (unknownPart{}) || slices.ContainsFunc(slices.Collect(maps.Values(object)), hasUnknownPart)
}

func isWhollyKnown(values ...attr.Value) bool {
	return !slices.ContainsFunc(values, func(value attr.Value) bool {
		_, err := goValue(value)
		return errors.Is(err, errUnknown)
	})
}

// objectEntries returns the entries of a value from knownParts that are not null. Null has none.
func objectEntries(value any) (map[string]any, error) {
	object, isObject := value.(map[string]any)
	if !isObject && value != nil && value != (unknownPart{}) {
		return nil, fmt.Errorf("is %s; it must be an object", jsonvalue.Kind(value))
	}
	entries := map[string]any{}
	for key, entry := range object {
		if entry != nil {
			entries[key] = entry
		}
	}
	return entries, nil
}

// objectMeaning is for byContent: null entries are absent, and null is the same as {}.
func objectMeaning(value any) (any, error) { return objectEntries(value) }

// optionalObject is null for no entries.
func optionalObject[V any](entries map[string]V) types.Dynamic {
	if len(entries) == 0 {
		return types.DynamicNull()
	}
	return dynamicFrom(entries)
}
