package deployment

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// plannedEntries returns an object's entries, with a tf.UnknownPart for whatever is not known yet, and whether their names are known.
func plannedEntries(object attr.Value) (entries map[string]any, namesKnown bool) {
	parts, _ := tf.KnownParts(object)
	entries, _ = tf.ObjectEntries(parts)
	return entries, parts != tf.UnknownPart{}
}

// unknownInputs says which of the planned input values are not known yet.
func unknownInputs(values map[string]any, namesKnown bool) deployment.Unknown {
	unknown := deployment.Unknown{AllInputs: !namesKnown}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if tf.HasUnknownPart(values[name]) {
			unknown.Inputs = append(unknown.Inputs, name)
		}
	}
	return unknown
}
