package deployment

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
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
		if _, isObject := tf.Fields(fields[label]); !isObject && tf.IsSet(fields[label]) {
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
		if _, listed := servers[label]; !listed && tf.IsSet(m.Servers) {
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
	shared, _ := tf.KnownParts(m.InputValues)
	own, _ := tf.KnownParts(m.ServerInputValues)
	values := groupValues{opaque: shared == tf.UnknownPart{} || own == tf.UnknownPart{}}
	values.shared, _ = tf.ObjectEntries(shared)
	values.own, _ = tf.ObjectEntries(own)
	return values
}

// namesKnown reports whether it is known which inputs a server gives a value.
func (v groupValues) namesKnown(label string) bool {
	return !v.opaque && v.own[label] != tf.UnknownPart{}
}

func (v groupValues) of(label string) map[string]any {
	own, _ := tf.ObjectEntries(v.own[label])
	return fleet.Overlay(v.shared, own)
}

// changesFrom returns a test of whether a server may get other values than it had under its old label.
func (v groupValues) changesFrom(before groupValues) func(label, oldLabel string) bool {
	differ := func(planned, old map[string]any) bool {
		return tf.HasUnknownPart(planned) || !jsonvalue.Equal(planned, old)
	}
	sharedDiffer := v.opaque || differ(v.shared, before.shared)
	return func(label, oldLabel string) bool {
		if v.own[label] == nil && before.own[oldLabel] == nil {
			return sharedDiffer
		}
		return !v.namesKnown(label) || differ(v.of(label), before.of(oldLabel))
	}
}
