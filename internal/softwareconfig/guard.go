package softwareconfig

import (
	"encoding/json"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Guard is an input whose change replaces the deployment.
type Guard struct {
	Type    string          `json:"type"`
	Default json.RawMessage `json:"default,omitempty"`
}

// Differs reports whether two values for the input, where null stands for its default, mean different things.
func (g Guard) Differs(old, updated any) bool {
	meaning := func(value any) any {
		value = coerceRaw(g.Type, wire.Encode(value))
		if value == nil {
			return coerceRaw(g.Type, g.Default)
		}
		return value
	}
	return !jsonvalue.Equal(meaning(old), meaning(updated))
}

// Guards returns the inputs that have replace_on_change.
func (c Content) Guards() map[string]Guard {
	guards := map[string]Guard{}
	for _, input := range c.Inputs {
		if input.ReplaceOnChange {
			guards[input.Name] = Guard{input.Type, input.Default}
		}
	}
	return guards
}
