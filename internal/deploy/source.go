package deploy

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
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
	extended := map[string]json.RawMessage{name: encode(value)}
	maps.Copy(extended, options)
	return extended
}

// sourceOf reverses Stored, and spells types and defaults in one way.
func sourceOf(stored wire.Config) Source {
	source := Source{Config: stored}
	source.Options, source.Inputs, source.Outputs = maps.Clone(stored.Options), slices.Clone(stored.Inputs), slices.Clone(stored.Outputs)
	source.SensitiveOutputs = wire.SensitiveOutputs(stored)
	delete(source.Options, wire.OptionSensitiveOutputs)
	for i, input := range source.Inputs {
		source.Inputs[i].Type = cmp.Or(input.Type, wire.TypeString)
		source.Inputs[i].Default = encode(coerceRaw(input.Type, input.Default))
	}
	for i, output := range source.Outputs {
		source.Outputs[i].Type = cmp.Or(output.Type, wire.TypeString)
	}
	return source
}

// ReadSource reads a software config from Heat.
func (d *Deployer) ReadSource(ctx context.Context, id string) (Source, error) {
	stored, err := d.heat.GetConfig(ctx, id)
	return sourceOf(stored), err
}

// config is Heat's GetConfig, once for each id. Configs never change, and a fleet shares one.
func (d *Deployer) config(ctx context.Context, id string) (wire.Config, error) {
	return d.configs.Get(ctx, id, func() (wire.Config, error) { return d.heat.GetConfig(ctx, id) })
}

// FindSources returns the ids of the configs with a name, newest first, without those derived for deployments.
func (d *Deployer) FindSources(ctx context.Context, name string) ([]string, error) {
	unused, err := d.heat.UnusedConfigs(ctx)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, summary := range unused {
		if summary.Name != name {
			continue
		}
		config, err := d.config(ctx, summary.ID)
		if openstack.IgnoreNotFound(err) != nil {
			return nil, err
		}
		if err == nil && config.InputText(wire.InputServerID) == "" {
			ids = append(ids, summary.ID)
		}
	}
	return ids, nil
}
