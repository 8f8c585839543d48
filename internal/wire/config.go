// Package wire defines the documents that the provider and the agent exchange.
// Fields are only ever added: an agent and a provider of different releases must understand each other.
package wire

import (
	"bytes"
	"encoding/json"
)

// Heat's input and output types.
const (
	TypeString  = "String"
	TypeNumber  = "Number"
	TypeList    = "CommaDelimitedList"
	TypeJSON    = "Json"
	TypeBoolean = "Boolean"
)

// Heat's deployment actions.
const (
	ActionCreate  = "CREATE"
	ActionUpdate  = "UPDATE"
	ActionDelete  = "DELETE"
	ActionSuspend = "SUSPEND"
	ActionResume  = "RESUME"
)

// Groups that both sides treat specially.
const (
	GroupScript    = "script"
	GroupPuppet    = "puppet"
	GroupAnsible   = "ansible"
	GroupJSONFile  = "json-file"
	GroupComponent = "component"
	// GroupNone runs no hook.
	GroupNone = "Heat::Ungrouped"
)

// UnresolvedSuffix ends the group of a run whose config still has all of its get_input references, for the agent to
// resolve. Usually the provider resolves the plain inputs and the agent the secret ones, but not if a plain value
// itself looks like a reference to a secret. An agent that does not know the suffix finds no hook for the group, so it
// runs nothing, and its error shows these words.
const UnresolvedSuffix = " (needs a newer heat-agent)"

// ProviderOptionPrefix starts the options that are the provider's and no hook's.
const ProviderOptionPrefix = "terraform_"

// OptionSensitiveOutputs lists a config's sensitive outputs. Heat refuses unknown keys in the outputs themselves.
const OptionSensitiveOutputs = ProviderOptionPrefix + "sensitive_outputs"

// SensitiveOutputs names the outputs that are declared sensitive.
func SensitiveOutputs(config Config) (names []string) {
	_ = json.Unmarshal(config.Options[OptionSensitiveOutputs], &names) // mostly absent
	return names
}

// Config is a Heat software config. A run is a config whose inputs carry values; the config's ID names the run.
type Config struct {
	ID           string                     `json:"id,omitempty"`
	Name         string                     `json:"name"`
	Group        string                     `json:"group"`
	Config       json.RawMessage            `json:"config"`
	Inputs       []Input                    `json:"inputs"`
	Outputs      []Output                   `json:"outputs"`
	Options      map[string]json.RawMessage `json:"options"`
	CreationTime string                     `json:"creation_time,omitempty"`
	Delivery     Delivery                   `json:"heat-agent,omitzero"`
}

// Input declares a value that a config takes.
type Input struct {
	Name            string          `json:"name"`
	Type            string          `json:"type,omitempty"`
	Description     string          `json:"description,omitempty"`
	Default         json.RawMessage `json:"default,omitempty"`
	ReplaceOnChange bool            `json:"replace_on_change,omitempty"`
	Value           json.RawMessage `json:"value,omitempty"`
}

// Output declares a value that a config gives back.
type Output struct {
	Name        string `json:"name"`
	Type        string `json:"type,omitempty"`
	Description string `json:"description,omitempty"`
	ErrorOutput bool   `json:"error_output,omitempty"`
}

// InputText returns the named input's value as Text does. Of several with one name the last wins, as in Heat's agents.
func (c Config) InputText(name string) string {
	for i := len(c.Inputs) - 1; i >= 0; i-- {
		if c.Inputs[i].Name == name {
			return Text(c.Inputs[i].Value)
		}
	}
	return ""
}

// TextInput returns a String input with the given value.
func TextInput(name, value string) Input {
	return Input{Name: name, Type: TypeString, Value: Quote(value)}
}

// Text returns a JSON string's content, nothing for null, and compact JSON for any other value.
func Text(value json.RawMessage) string {
	var text string
	if len(value) == 0 || json.Unmarshal(value, &text) == nil {
		return text
	}
	var compact bytes.Buffer
	if json.Compact(&compact, value) != nil {
		return string(value)
	}
	return compact.String()
}

// Quote returns text as a JSON string.
func Quote(text string) json.RawMessage {
	quoted, _ := Marshal(text) // a string always encodes
	return quoted
}

// Encode is Marshal for a value that always encodes, such as a jsonvalue. It returns nothing for nil.
func Encode(value any) json.RawMessage {
	if value == nil {
		return nil
	}
	encoded, _ := Marshal(value)
	return encoded
}

// Marshal is json.Marshal without HTML escaping, which would make every <, > and & in a script six bytes long.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}
