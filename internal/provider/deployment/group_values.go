package deployment

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

var serverValuesPath = path.Root("server_input_values")

// ownValues returns the entries of server_input_values by label, each as tf.InputValues has it.
func (m groupModel) ownValues(diags *diag.Diagnostics) map[string]map[string]any {
	fields, isObject := tf.Fields(m.ServerInputValues)
	if !isObject && tf.IsSet(m.ServerInputValues) {
		tf.Invalid(diags, serverValuesPath, fmt.Errorf("must be an object with an object for each label, such as %s", `{ web-1 = { role = "leader" } }`))
	}
	own := map[string]map[string]any{}
	for _, label := range slices.Sorted(maps.Keys(fields)) {
		_, isObject := tf.Fields(fields[label])
		if !isObject && tf.IsSet(fields[label]) {
			tf.Invalid(diags, serverValuesPath, fmt.Errorf("has a plain value or a list for %q; it must be an object", label))
			continue
		}
		own[label] = tf.InputValues(diags, "server_input_values", fields[label])
	}
	return own
}

func (m groupModel) validateOwnValues(diags *diag.Diagnostics) {
	own, secrets := m.ownValues(diags), m.spec(diags).Secrets
	servers := m.Servers.Elements()
	for _, label := range slices.Sorted(maps.Keys(own)) {
		if servers[label] == nil && tf.IsSet(m.Servers) {
			tf.Invalid(diags, serverValuesPath, fmt.Errorf("has the label %q, which servers lacks%s", label, suggest.Suffix(label, slices.Sorted(maps.Keys(servers)))))
			return
		}
		for _, name := range slices.Sorted(maps.Keys(own[label])) {
			if _, twice := secrets[name]; twice {
				tf.Invalid(diags, serverValuesPath, fmt.Errorf("and secret_inputs_wo both give %q the input %q", label, name))
				return
			}
		}
	}
}

// groupValues are input_values and server_input_values, with a tf.UnknownPart for whatever is not known yet.
type groupValues struct {
	shared, own map[string]any
	// opaque means that not even the names in one of the two are known.
	opaque bool
}

func (m groupModel) values() groupValues {
	shared, sharedKnown := plannedEntries(m.InputValues)
	own, ownKnown := plannedEntries(m.ServerInputValues)
	return groupValues{shared: shared, own: own, opaque: !sharedKnown || !ownKnown}
}

// namesKnown reports whether it is known which inputs a server gives a value.
func (v groupValues) namesKnown(label string) bool {
	return !v.opaque && v.own[label] != tf.UnknownPart{}
}

func (v groupValues) of(label string) map[string]any {
	own, _ := tf.ObjectEntries(v.own[label])
	return fleet.Overlay(v.shared, own)
}

func (v groupValues) unknownOn(label string) deployment.Unknown {
	return unknownInputs(v.of(label), v.namesKnown(label))
}
