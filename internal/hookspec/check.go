// Package hookspec reads and checks the configs and options of the built-in hooks. The provider and the agent
// share it, so that a plan refuses what the machine would.
package hookspec

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Check reports what is sure to fail in the hook that the config's group names.
// The provider calls it at plan time, before get_input is resolved. Errors never quote the config's values.
func Check(config wire.Config) error {
	return readForPlan(config).err()
}

func readForPlan(config wire.Config) *reading {
	r := &reading{planning: true}
	body, options := r.root("config", config.Config), r.options(config)
	if config.Group != wire.GroupComponent {
		readHook(config.Group, body, options, config.Outputs)
		return r
	}
	for _, entry := range readComponent(body) {
		readHook(entry.tool, entry.config, options, config.Outputs)
	}
	return r
}

func readHook(group string, body, options field, outputs []wire.Output) {
	switch group {
	case wire.GroupScript:
		body.text()
	case wire.GroupPuppet:
		readPuppet(body, options, outputs)
	case wire.GroupAnsible:
		readAnsible(body, options)
	case wire.GroupJSONFile:
		readJSONFiles(body)
	}
}

// ErrReferenceInValue is the error for an input that InputWithReference has found. Its text follows the input's name.
var ErrReferenceInValue = errors.New(`holds an object with the key "__ref", which a Puppet component would take for a variable; ` +
	`write the reference in the config, where its name can come from an input`)

// InputWithReference names an input, if there is one, whose value would be evaluated as a Puppet component's attribute.
func InputWithReference(config wire.Config, values map[string]json.RawMessage) (name string, found bool) {
	for _, name := range readForPlan(config).attributeInputs {
		if value, _ := jsonvalue.Decode(values[name]); holdsReference(value) {
			return name, true
		}
	}
	return "", false
}

func holdsReference(value any) bool {
	switch value := value.(type) {
	case []any:
		return slices.ContainsFunc(value, holdsReference)
	case map[string]any:
		_, isReference := value[puppetReference]
		return isReference || slices.ContainsFunc(slices.Collect(maps.Values(value)), holdsReference)
	}
	return false
}
