package tf

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
)

// InputValues returns the entries of an argument such as input_values. One that is not known yet is there, as nil.
func InputValues(diags *diag.Diagnostics, argument string, value attr.Value) map[string]any {
	parts, err := KnownParts(value)
	if Invalid(diags, path.Root(argument), err) {
		return nil
	}
	entries, err := ObjectEntries(parts)
	Invalid(diags, path.Root(argument), err)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := softwareconfig.CheckValueName(name); err != nil {
			Invalid(diags, path.Root(argument), fmt.Errorf("has the entry %q, but %w", name, err))
		}
		if HasUnknownPart(entries[name]) {
			entries[name] = nil
		}
	}
	return entries
}
