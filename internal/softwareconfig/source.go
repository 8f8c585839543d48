// Package softwareconfig reads software configs, fills in their inputs, and derives from them what a server runs.
package softwareconfig

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// ReservedOptions are the options that a user's config cannot have.
var ReservedOptions = []string{wire.OptionSensitiveOutputs, wire.OptionExtras, optionOriginal, heat.OptionCreateToken}

// Source is a user's software config.
type Source struct {
	wire.Config
	SensitiveOutputs []string
	// resolved means that the config has its inputs' values in it already, so that any get_input there is data.
	resolved bool
}

// Stored returns the config as Heat keeps it.
func (s Source) Stored() wire.Config {
	stored := s.withSensitiveOutputs()
	if len(wire.Needs(stored)) > 0 { // a stack may hand it to any agent
		stored.Group += wire.ExtrasSuffix
	}
	return stored
}

// WithExtras returns the config with these Extras in place of its own.
func (s Source) WithExtras(extras wire.Extras) Source {
	s.Options = maps.Clone(s.Options)
	delete(s.Options, wire.OptionExtras)
	if extras != (wire.Extras{}) {
		s.Options = withOption(s.Options, wire.OptionExtras, extras)
	}
	return s
}

// Inline returns the config that a script stands for where it is given in place of one.
func Inline(name, script string, extras wire.Extras) Source {
	extras.AnyOutputs = true
	return Source{Config: wire.Config{Name: name, Group: wire.GroupScript, Config: wire.Quote(charset.Clean(script))}}.WithExtras(extras)
}

func (s Source) withSensitiveOutputs() wire.Config {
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
	source.Group, source.Delivery = strings.TrimSuffix(stored.Group, wire.ExtrasSuffix), wire.Delivery{}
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
	if extras := source.Extras(); extras.PackedFiles { // how one run's files travelled is no part of the content
		extras.PackedFiles = false
		source = source.WithExtras(extras)
	}
	return source
}
