package softwareconfig

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Content is what a deployment runs: a source whose inputs have their values. A derived config holds all of it,
// so that DELETE can run after the source has gone.
type Content struct{ Source }

// InputError is a value that does not fit its input.
type InputError struct {
	Name string
	Err  error
}

func (e *InputError) Error() string { return fmt.Sprintf("the input %q %v", e.Name, e.Err) }

// Fill gives each declared input its value or default, and adds the undeclared values as Heat does.
func Fill(source Source, values map[string]any) (Content, error) {
	filled := Content{source}
	filled.Inputs = nil
	vaultInput := hookspec.VaultInput(source.Config)
	if values[vaultInput] != nil {
		return Content{}, &InputError{vaultInput, errors.New("is the vault's password, so it belongs in secret_inputs_wo")}
	}
	declared := map[string]bool{}
	for _, input := range source.Inputs {
		declared[input.Name] = true
		if wire.IsReservedInput(input.Name) {
			continue
		}
		value, err := Coerce(input.Type, values[input.Name])
		if err != nil {
			return Content{}, &InputError{input.Name, err}
		}
		input.Value = wire.Encode(value)
		if value == nil {
			input.Value = input.Default
		}
		filled.Inputs = append(filled.Inputs, input)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !declared[name] && values[name] != nil {
			filled.Inputs = append(filled.Inputs, wire.Input{Name: name, Type: wire.TypeString, Value: wire.Encode(values[name])})
		}
	}
	if name, found := hookspec.InputWithReference(filled.Config, filled.values()); found {
		return Content{}, &InputError{name, hookspec.ErrReferenceInValue}
	}
	return filled, nil
}

func (c Content) values() map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, input := range c.Inputs {
		values[input.Name] = append(json.RawMessage(nil), input.Value...)
	}
	return values
}

// withValues returns the config with the values of its own inputs in its body.
func (c Content) withValues() wire.Config {
	config := c.Config
	if !c.resolved {
		config.Config, _, _ = hookspec.ResolveInputs(config.Config, c.values())
	}
	return config
}

// Digest covers all that can change what a run does or returns. It is stored, so its recipe must never change.
func (c Content) Digest(triggers any, secretsVersion string) string {
	// With its values, so that a deployment which Heat derived has the digest of its source.
	return c.digest(hookspec.Clean(c.withValues()), triggers, secretsVersion)
}

// HasDigest reports whether a stored digest is this content's. Those of 0.2.0 cover the text as its file was saved.
func (c Content) HasDigest(stored string, triggers any, secretsVersion string) bool {
	windows := func(text string) string { return strings.ReplaceAll(charset.Clean(text), "\n", "\r\n") }
	config := c.withValues()
	return slices.ContainsFunc([]func(string) string{
		charset.Clean,
		func(text string) string { return text },
		windows,
		func(text string) string { return charset.BOM + windows(text) },
		func(text string) string { return charset.BOM + charset.Clean(text) },
	}, func(saved func(string) string) bool {
		return c.digest(hookspec.MapCode(config, saved), triggers, secretsVersion) == stored
	})
}

func (c Content) digest(body json.RawMessage, triggers any, secretsVersion string) string {
	inputs, outputs := map[string]any{}, map[string]bool{}
	for _, input := range c.Inputs {
		inputs[input.Name] = coerceRaw(input.Type, input.Value)
	}
	for _, output := range c.Outputs {
		outputs[output.Name] = output.ErrorOutput
	}
	options := map[string]json.RawMessage{}
	maps.Copy(options, c.Options)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(jsonvalue.Canonical([]any{c.Group, body, options, inputs, outputs, triggers, secretsVersion})))
}

// StillSensitive returns the outputs to hide in a result that stays from earlier content: those that this content
// declares sensitive, and those that were sensitive and that it no longer declares at all.
func (c Content) StillSensitive(earlier []string) []string {
	dropped := slices.DeleteFunc(slices.Clone(earlier), func(name string) bool {
		return slices.ContainsFunc(c.Outputs, func(output wire.Output) bool { return output.Name == name })
	})
	return slices.Concat(c.SensitiveOutputs, dropped)
}

// Lists reports whether an action runs. A component config's own actions replace the deployment's.
func (c Content) Lists(actions []string, action string) bool {
	if c.Group == wire.GroupComponent {
		_, found, err := hookspec.SelectComponent(c.withValues(), action)
		// What cannot be read yet goes to the agent, which has the secret inputs and says what is wrong.
		return found || err != nil && action != wire.ActionDelete
	}
	if actions == nil {
		return action == wire.ActionCreate || action == wire.ActionUpdate
	}
	return slices.Contains(actions, action)
}

// Actions returns the actions that run, given a deployment's.
func (c Content) Actions(actions []string) []string {
	running := []string{}
	for _, action := range []string{wire.ActionCreate, wire.ActionUpdate, wire.ActionDelete} {
		if c.Lists(actions, action) {
			running = append(running, action)
		}
	}
	return running
}

// SecretValues converts secrets to the types of their inputs.
func (c Content) SecretValues(secrets map[string]any) (map[string]json.RawMessage, error) {
	values := map[string]json.RawMessage{}
	for name, value := range secrets {
		if i := slices.IndexFunc(c.Inputs, func(input wire.Input) bool { return input.Name == name }); i >= 0 {
			var err error
			value, err = Coerce(c.Inputs[i].Type, value)
			if err != nil {
				return nil, &InputError{name, err}
			}
		}
		if value != nil {
			values[name] = wire.Encode(value)
		}
	}
	return values, nil
}
