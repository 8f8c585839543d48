package senlin

import (
	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

type policyModel struct {
	tf.Scope
	ID         types.String   `tfsdk:"id"`
	Name       types.String   `tfsdk:"name"`
	Type       types.String   `tfsdk:"type"`
	Properties types.Dynamic  `tfsdk:"properties"`
	Bindings   types.Set      `tfsdk:"binding"`
	Timeouts   timeouts.Value `tfsdk:"timeouts"`
}

var bindingType = types.ObjectType{AttrTypes: map[string]attr.Type{"cluster": types.StringType, "enabled": types.BoolType}}

// bindings returns the blocks whose cluster is known.
func (m *policyModel) bindings() []policy.Binding {
	var bindings []policy.Binding
	for _, block := range m.Bindings.Elements() {
		fields, _ := tf.Fields(block)
		if cluster, ok := fields["cluster"].(types.String); ok && tf.IsSet(cluster) {
			bindings = append(bindings, policy.Binding{Cluster: cluster.ValueString(), Enabled: !fields["enabled"].Equal(types.BoolValue(false))})
		}
	}
	return bindings
}

// setFrom copies a policy into the model. A binding may give its cluster by name or by id, and keeps the form that the
// model uses for that cluster, or else the form in earlier.
func (m *policyModel) setFrom(found *policy.Policy, earlier ...policy.Binding) {
	m.ID, m.Name, m.Type = types.StringValue(found.ID), types.StringValue(found.Name), types.StringValue(found.Type)
	if !tf.IsSet(m.Properties) { // a spec never changes, so only an import has to read it
		m.Properties = tf.DynamicValue(found.Spec.Properties)
	}
	blocks := []attr.Value{}
	for _, binding := range found.Bindings(append(m.bindings(), earlier...)) {
		blocks = append(blocks, bindingValue(types.StringValue(binding.Cluster), types.BoolValue(binding.Enabled)))
	}
	m.Bindings = types.SetValueMust(bindingType, blocks)
}

func bindingValue(cluster, enabled attr.Value) attr.Value {
	return types.ObjectValueMust(bindingType.AttrTypes, map[string]attr.Value{"cluster": cluster, "enabled": enabled})
}
