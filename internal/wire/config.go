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

// Inputs that Heat adds to a run, and that the provider adds in the same way.
const (
	InputServerID        = "deploy_server_id"
	InputAction          = "deploy_action"
	InputStackID         = "deploy_stack_id"
	InputResourceName    = "deploy_resource_name"
	InputSignalTransport = "deploy_signal_transport"
	InputSignalID        = "deploy_signal_id"
	InputSignalVerb      = "deploy_signal_verb"
)

// InputPassword holds the credential of HEAT_SIGNAL. Only Heat adds it.
const InputPassword = "deploy_password"

// Inputs that only the provider adds. All are text, so that stock agents can pass them on.
const (
	// InputProgressURL takes a PUT of a Progress.
	InputProgressURL = "deploy_progress_url"
	// InputCancelURL answers a GET with 404 while the run is wanted and with 200 once it is cancelled.
	InputCancelURL = "deploy_cancel_url"
	// InputInstanceID is the cloud-init instance id of the only machine that may take the run.
	InputInstanceID = "deploy_instance_id"
	// InputInstallID is the InstallID of the machine that has had CREATE. Any other answers with the outcome Rebuilt.
	InputInstallID = "deploy_created_on"
	// InputTimeout is the longest the run may take, in whole seconds from its start.
	InputTimeout = "deploy_timeout"
	// InputSealed holds the secret inputs; see Seal.
	InputSealed = "deploy_sealed_inputs"
)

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
