package deploy

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// optionOriginal keeps a derived config's group and text where they differ from what the server is given.
const optionOriginal = heat.OptionPrefix + "original"

type original struct {
	Group  string          `json:"group"`
	Config json.RawMessage `json:"config"`
}

// content is what a deployment runs: a source whose inputs have their values. A derived config holds all of it,
// so that DELETE can run after the source has gone.
type content struct{ Source }

// InputError is a value that does not fit its input.
type InputError struct {
	Name string
	Err  error
}

func (e *InputError) Error() string { return fmt.Sprintf("the input %q %v", e.Name, e.Err) }

// fill gives each declared input its value or default, and adds the undeclared values as Heat does.
func fill(source Source, values map[string]any) (content, error) {
	filled := content{source}
	filled.Inputs = nil
	declared := map[string]bool{}
	for _, input := range source.Inputs {
		if declared[input.Name] = true; wire.IsReservedInput(input.Name) {
			continue
		}
		value, err := Coerce(input.Type, values[input.Name])
		if err != nil {
			return content{}, &InputError{input.Name, err}
		}
		if input.Value = encode(value); value == nil {
			input.Value = input.Default
		}
		filled.Inputs = append(filled.Inputs, input)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !declared[name] && values[name] != nil {
			filled.Inputs = append(filled.Inputs, wire.Input{Name: name, Type: wire.TypeString, Value: encode(values[name])})
		}
	}
	if name, found := hookspec.InputWithReference(filled.Config, filled.values()); found {
		return content{}, &InputError{name, hookspec.ErrReferenceInValue}
	}
	return filled, nil
}

// restore reads the content back from a derived config.
func restore(derived wire.Config) content {
	restored := content{sourceOf(derived)}
	var was original
	if json.Unmarshal(restored.Options[optionOriginal], &was) == nil {
		restored.Group, restored.Config.Config = was.Group, was.Config
	} else {
		restored.Config.Config, restored.resolved = hookspec.RemoveShebangs(derived), true
	}
	delete(restored.Options, optionOriginal)
	restored.Inputs = slices.DeleteFunc(restored.Inputs, func(input wire.Input) bool { return wire.IsReservedInput(input.Name) })
	return restored
}

func (c content) values() map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, input := range c.Inputs {
		values[input.Name] = append(json.RawMessage(nil), input.Value...)
	}
	return values
}

// body returns the config's body with the values of its own inputs in it.
func (c content) body() json.RawMessage {
	if c.resolved {
		return c.Config.Config
	}
	body, _, _ := hookspec.ResolveInputs(c.Config.Config, c.values())
	return body
}

// digest covers all that can change what a run does or returns. It is stored, so its recipe must never change.
func (c content) digest(triggers any, secretsVersion string) string {
	inputs, outputs := map[string]any{}, map[string]bool{}
	for _, input := range c.Inputs {
		inputs[input.Name] = coerceRaw(input.Type, input.Value)
	}
	for _, output := range c.Outputs {
		outputs[output.Name] = output.ErrorOutput
	}
	// Resolved, so that a deployment which Heat derived has the digest of its source.
	config := c.body()
	options := map[string]json.RawMessage{}
	maps.Copy(options, c.Options)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(jsonvalue.Canonical([]any{c.Group, config, options, inputs, outputs, triggers, secretsVersion})))
}

// Guard is an input whose change replaces the deployment.
type Guard struct {
	Type    string          `json:"type"`
	Default json.RawMessage `json:"default,omitempty"`
}

// Differs reports whether two values for the input, where null stands for its default, mean different things.
func (g Guard) Differs(old, updated any) bool {
	meaning := func(value any) any {
		if value = coerceRaw(g.Type, encode(value)); value == nil {
			return coerceRaw(g.Type, g.Default)
		}
		return value
	}
	return !jsonvalue.Equal(meaning(old), meaning(updated))
}

func (c content) guards() map[string]Guard {
	guards := map[string]Guard{}
	for _, input := range c.Inputs {
		if input.ReplaceOnChange {
			guards[input.Name] = Guard{input.Type, input.Default}
		}
	}
	return guards
}

// stillSensitive returns the outputs to hide in a result that stays from earlier content: those that this content
// declares sensitive, and those that were sensitive and that it no longer declares at all.
func (c content) stillSensitive(earlier []string) []string {
	dropped := slices.DeleteFunc(slices.Clone(earlier), func(name string) bool {
		return slices.ContainsFunc(c.Outputs, func(output wire.Output) bool { return output.Name == name })
	})
	return slices.Concat(c.SensitiveOutputs, dropped)
}

// derive returns the config that a server runs. The inputs named in secrets stay empty, for the agent to fill.
func (c content) derive(name string, runInputs []wire.Input, secrets []string) (wire.Config, error) {
	derived := c.Stored()
	derived.Name, derived.Inputs = name, append(slices.Clone(c.Inputs), runInputs...)
	if named := hookspec.InputsNamedIn(c.Config.Config); len(named) > 0 && !c.resolved {
		resolved, err := hookspec.ResolveAll(c.Config.Config, content{Source{Config: derived}}.values(), secrets)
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
	derived.Config = hookspec.AddShebangs(derived)
	if c.Group == wire.GroupScript {
		for i, input := range derived.Inputs {
			// The stock script hook crashes on a scalar that is not text.
			if value, _ := jsonvalue.Decode(input.Value); !isCollection(value) {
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

// dormant returns a derived config that holds the content, but that no agent runs.
// Heat hands a stack's server every config, whatever its deployment's status.
func (c content) dormant(name, serverID string) wire.Config {
	derived := c.Stored()
	derived.Name, derived.Inputs = name, append(slices.Clone(c.Inputs), wire.TextInput(wire.InputServerID, serverID))
	derived.Options = withOption(derived.Options, optionOriginal, original{c.Group, c.Config.Config})
	derived.Group, derived.Config = wire.GroupNone, json.RawMessage("{}")
	return derived
}

// lists reports whether an action runs. A component config's own actions replace the deployment's.
func (c content) lists(actions []string, action string) bool {
	if c.Group == wire.GroupComponent {
		resolved := c.Config
		resolved.Config = c.body()
		_, found, err := hookspec.SelectComponent(resolved, action)
		// What cannot be read yet goes to the agent, which has the secret inputs and says what is wrong.
		return found || err != nil && action != wire.ActionDelete
	}
	if actions == nil {
		return action == wire.ActionCreate || action == wire.ActionUpdate
	}
	return slices.Contains(actions, action)
}
