package fleet

import (
	"maps"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// Overlay returns a group's input values with one server's own in their place.
func Overlay[V any](shared, own map[string]V) map[string]V {
	if len(own) == 0 {
		return shared
	}
	values := maps.Collect(maps.All(shared))
	maps.Copy(values, own)
	return values
}

// takeShared removes from the targets the input values that all of them have, and returns those. Heat has only each
// server's whole set, so this is as near as an import can come to how they were written.
func takeShared(targets []Target) map[string]any {
	shared := maps.Clone(targets[0].InputValues)
	for _, target := range targets[1:] {
		maps.DeleteFunc(shared, func(name string, value any) bool { return !jsonvalue.Equal(value, target.InputValues[name]) })
	}
	for i := range targets {
		targets[i].InputValues = maps.Clone(targets[i].InputValues)
		maps.DeleteFunc(targets[i].InputValues, func(name string, _ any) bool { return shared[name] != nil })
	}
	return shared
}
