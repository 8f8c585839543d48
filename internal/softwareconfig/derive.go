package softwareconfig

import (
	"encoding/json"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// optionOriginal keeps a derived config's group and text where they differ from what the server is given.
const optionOriginal = wire.ProviderOptionPrefix + "original"

type original struct {
	Group  string          `json:"group"`
	Config json.RawMessage `json:"config"`
}

// Derive returns the config that a server runs. The inputs named in secrets stay empty, for the agent to fill.
func (c Content) Derive(name string, runInputs []wire.Input, secrets []string) (wire.Config, error) {
	derived := c.withSensitiveOutputs()
	derived.Name, derived.Inputs = name, append(slices.Clone(c.Inputs), runInputs...)
	if named := hookspec.InputsNamedIn(c.Config.Config); len(named) > 0 && !c.resolved {
		resolved, err := hookspec.ResolveAll(c.Config.Config, Content{Source{Config: derived}}.values(), secrets)
		if err != nil {
			return derived, err
		}
		derived.Options = withOption(derived.Options, optionOriginal, original{c.Group, c.Config.Config})
		if countAmong(hookspec.InputsNamedIn(resolved), secrets) == countAmong(named, secrets) {
			derived.Config = resolved
		} else { // a plain value looks like a reference to a secret
			derived.Group += wire.UnresolvedSuffix
		}
	}
	derived.Config = hookspec.Clean(derived)
	if c.Extras().AnyOutputs {
		derived.Outputs = nil
		for _, name := range wire.OutputsNamedIn(wire.Text(derived.Config)) {
			derived.Outputs = append(derived.Outputs, wire.Output{Name: name, Type: wire.TypeString})
		}
	}
	derived.Config = hookspec.AddShebangs(derived)
	if c.Group == wire.GroupScript {
		for i, input := range derived.Inputs {
			// The stock script hook crashes on a scalar that is not text.
			if value, _ := jsonvalue.Decode(input.Value); !jsonvalue.IsCollection(value) {
				derived.Inputs[i].Value = wire.Quote(wire.Text(input.Value))
			}
		}
	}
	return derived, nil
}

func countAmong(names, wanted []string) (count int) {
	for _, name := range names {
		if slices.Contains(wanted, name) {
			count++
		}
	}
	return count
}

// forOneRun describes the inputs that WithRunInput adds, so that Restore can tell them from a user's own.
const forOneRun = "Set by terraform-provider-heat for one run"

// WithRunInput returns the content with one more input, unless the user has one of that name.
func (c Content) WithRunInput(name, value string) Content {
	taken := slices.ContainsFunc(c.Inputs, func(input wire.Input) bool { return input.Name == name })
	if taken {
		return c
	}
	input := wire.TextInput(name, value)
	input.Description = forOneRun
	c.Inputs = append(slices.Clone(c.Inputs), input)
	return c
}

// Inactive returns a derived config that holds the content, but that no agent runs.
// Heat hands a stack's server every config, whatever its deployment's status.
func (c Content) Inactive(name, serverID string) wire.Config {
	derived := c.withSensitiveOutputs()
	derived.Name, derived.Inputs = name, append(slices.Clone(c.Inputs), wire.TextInput(wire.InputServerID, serverID))
	derived.Options = withOption(derived.Options, optionOriginal, original{c.Group, c.Config.Config})
	derived.Group, derived.Config = wire.GroupNone, json.RawMessage("{}")
	return derived
}

// Restore reads the content back from a derived config.
func Restore(derived wire.Config) Content {
	restored := Content{SourceOf(derived)}
	var was original
	if json.Unmarshal(restored.Options[optionOriginal], &was) == nil {
		restored.Group, restored.Config.Config = was.Group, was.Config
	} else {
		restored.Config.Config, restored.resolved = hookspec.RemoveShebangs(restored.Config), true
	}
	delete(restored.Options, optionOriginal)
	if restored.Extras().AnyOutputs {
		restored.Outputs = nil // Derive declared them
	}
	restored.Inputs = slices.DeleteFunc(restored.Inputs, func(input wire.Input) bool {
		return wire.IsReservedInput(input.Name) || input.Description == forOneRun
	})
	return restored
}
