package tf

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// UnknownPart stands for what is not known yet in a value from KnownParts.
type UnknownPart struct{}

// KnownParts is like GoValue, but keeps the known fields of an object that is partly unknown, so that a plan can check
// them. Whatever else is not wholly known, a list included, becomes UnknownPart.
func KnownParts(value attr.Value) (any, error) {
	known, err := GoValue(value)
	if !errors.Is(err, ErrUnknown) {
		return known, err
	}
	fields, isObject := Fields(value)
	if !isObject {
		return UnknownPart{}, nil
	}
	object := map[string]any{}
	for key, field := range fields {
		object[key], err = KnownParts(field)
		if err != nil {
			return nil, err
		}
	}
	return object, nil
}

// HasUnknownPart reports whether a value from KnownParts is or holds an UnknownPart.
func HasUnknownPart(value any) bool {
	object, _ := value.(map[string]any)
	return value == (UnknownPart{}) || slices.ContainsFunc(slices.Collect(maps.Values(object)), HasUnknownPart)
}

// IsWhollyKnown reports whether no part of any of the values is unknown.
func IsWhollyKnown(values ...attr.Value) bool {
	return !slices.ContainsFunc(values, func(value attr.Value) bool {
		_, err := GoValue(value)
		return errors.Is(err, ErrUnknown)
	})
}

// ObjectEntries returns the entries of a value from KnownParts that are not null. Null has none.
func ObjectEntries(value any) (map[string]any, error) {
	object, isObject := value.(map[string]any)
	if !isObject && value != nil && value != (UnknownPart{}) {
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

// ObjectMeaning is a ByContent.Meaning for objects: null entries count as absent, and null is the same as {}.
func ObjectMeaning(value any) (any, error) { return ObjectEntries(value) }

// OptionalObject converts entries into an object, which is null if there are none.
func OptionalObject[V any](entries map[string]V) types.Dynamic {
	if len(entries) == 0 {
		return types.DynamicNull()
	}
	return DynamicFrom(entries)
}
