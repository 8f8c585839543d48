package action

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// refuseNullSecrets keeps a script from running without a secret that Terraform has dropped: under -invoke, some
// versions send null in place of each ephemeral value. It is only for an action that is to run, since the secrets of
// one that is not may well be null.
func (m model) refuseNullSecrets(diags *diag.Diagnostics) {
	const advice = "so nothing was run. If the value is ephemeral, this Terraform drops it under -invoke: run the action from an action_trigger, or use another version"
	argument := path.Root("secret_inputs_wo")
	// An argument that was left out has no type. One whose value was dropped still has.
	given := m.Secrets.UnderlyingValue()
	if given != nil && given.IsNull() {
		tf.Invalid(diags, argument, fmt.Errorf("is null, %s. For no secrets, give {}", advice))
	}
	secrets, _ := tf.Fields(m.Secrets)
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		if holdsNull(secrets[name]) {
			tf.Invalid(diags, argument, fmt.Errorf("has a null in the secret %q, %s. Otherwise leave the null out", name, advice))
		}
	}
}

// holdsNull reports whether a value, or any part of it, is null.
func holdsNull(value attr.Value) bool {
	fields, _ := tf.Fields(value)
	parts, _ := tf.Elements(value)
	parts = slices.AppendSeq(parts, maps.Values(fields))
	return tf.Underlying(value).IsNull() || slices.ContainsFunc(parts, holdsNull)
}
