// Package softwareconfig reads software configs, fills in their inputs, and derives from them what a server runs.
package softwareconfig

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ReservedOptions are the options that a user's config cannot have.
var ReservedOptions = []string{wire.OptionSensitiveOutputs, optionOriginal, heat.OptionCreateToken}

// Source is a user's software config.
type Source struct {
	wire.Config
	SensitiveOutputs []string
	// resolved means that the config has its inputs' values in it already, so that any get_input there is data.
	resolved bool
}

// Stored returns the config as Heat keeps it.
func (s Source) Stored() wire.Config {
	stored := s.Config
	if len(s.SensitiveOutputs) > 0 {
		stored.Options = withOption(stored.Options, wire.OptionSensitiveOutputs, slices.Sorted(slices.Values(s.SensitiveOutputs)))
	}
	return stored
}

func withOption[V any](options map[string]json.RawMessage, name string, value V) map[string]json.RawMessage {
	extended := map[string]json.RawMessage{name: wire.Encode(value)}
	maps.Copy(extended, options)
	return extended
}

// SourceOf reverses Stored, and spells types and defaults in one way.
func SourceOf(stored wire.Config) Source {
	source := Source{Config: stored}
	source.Options, source.Inputs, source.Outputs = maps.Clone(stored.Options), slices.Clone(stored.Inputs), slices.Clone(stored.Outputs)
	source.SensitiveOutputs = wire.SensitiveOutputs(stored)
	delete(source.Options, wire.OptionSensitiveOutputs)
	for i, input := range source.Inputs {
		source.Inputs[i].Type = cmp.Or(input.Type, wire.TypeString)
		source.Inputs[i].Default = wire.Encode(coerceRaw(input.Type, input.Default))
	}
	for i, output := range source.Outputs {
		source.Outputs[i].Type = cmp.Or(output.Type, wire.TypeString)
	}
	return source
}
