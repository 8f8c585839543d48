package senlin

import (
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

func (*PolicyResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config policyModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	properties, err := tf.GoValue(config.Properties)
	if _, isObject := properties.(map[string]any); properties != nil && !isObject {
		err = fmt.Errorf("properties must be an object, not %s; yamldecode and jsondecode turn text into one", jsonvalue.Kind(properties))
	}
	if err != nil && !errors.Is(err, tf.ErrUnknown) {
		resp.Diagnostics.AddAttributeError(path.Root("properties"), "Invalid properties", err.Error())
	}
	seen := map[string]bool{}
	for _, binding := range config.bindings() {
		if seen[binding.Cluster] {
			resp.Diagnostics.AddAttributeError(path.Root("binding"), "Invalid binding", fmt.Sprintf("Cluster %q has two bindings; keep one.", binding.Cluster))
		}
		seen[binding.Cluster] = true
	}
}

func (r *PolicyResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, plan, state, exists := tf.ReadPlan[policyModel](ctx, req, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	plan.Bindings = enabledByDefault(config.Bindings)
	plan.Properties = config.Properties
	if tf.Underlying(config.Properties).IsNull() {
		plan.Properties = tf.DynamicValue(map[string]any{})
	}
	if r.checkPolicySpec(ctx, plan, state, &resp.Diagnostics) {
		plan.Properties = state.Properties
	} else if exists {
		resp.RequiresReplace.Append(path.Root("properties"))
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// enabledByDefault sets enabled in the configured bindings that omit it. A default in the schema would not do, as the
// framework cannot tell which element of a set it belongs to.
func enabledByDefault(bindings types.Set) types.Set {
	if !tf.IsSet(bindings) {
		return bindings
	}
	blocks := bindings.Elements()
	for i, block := range blocks {
		if fields, known := tf.Fields(block); known && fields["enabled"].IsNull() {
			blocks[i] = bindingValue(fields["cluster"], types.BoolValue(true))
		}
	}
	return types.SetValueMust(bindingType, blocks)
}

// checkPolicySpec checks what is known of a new type or new properties, and reports whether they mean the same as the state's.
func (r *PolicyResource) checkPolicySpec(ctx context.Context, plan, state policyModel, diags *diag.Diagnostics) (unchanged bool) {
	sameType := plan.Type.Equal(state.Type)
	if sameType && (tf.ByContent{}).Same(plan.Properties, state.Properties) {
		return true
	}
	if r.Services == nil || plan.Type.IsUnknown() {
		return false
	}
	schema, err := r.Policies.Schema(ctx, plan.Type.ValueString())
	if _, unknownType := errors.AsType[*policy.UnknownTypeError](err); unknownType {
		diags.AddAttributeError(path.Root("type"), "Invalid type", err.Error())
		return false
	}
	if errors.Is(err, openstack.ErrSettingsUnknown) && state.ID.IsNull() || tf.Failed(diags, "Cannot check the cluster policy", err) {
		return false
	}
	properties := partlyKnownProperties(plan.Properties)
	if sameType && schema.Same(properties, partlyKnownProperties(state.Properties)) {
		return true
	}
	_, err = tf.GoValue(plan.Properties)
	if err == nil {
		err = r.Policies.Validate(ctx, schema, properties)
	} else {
		err = schema.Check(properties)
	}
	if openstack.IsTransient(err) {
		tf.Failed(diags, "Cannot check the cluster policy", err)
	} else if err != nil {
		diags.AddAttributeError(path.Root("properties"), "Invalid properties for "+plan.Type.ValueString(), tf.Describe(err))
	}
	return false
}

// partlyKnownProperties is tf.GoValue with policy.Unknown for each unknown part, so that a misspelt key beside one is
// found before a replacement has destroyed the old policy.
func partlyKnownProperties(value attr.Value) any {
	if fields, ok := tf.Fields(value); ok {
		object := make(map[string]any, len(fields))
		for key, field := range fields {
			object[key] = partlyKnownProperties(field)
		}
		return object
	}
	if items, ok := tf.Elements(value); ok {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = partlyKnownProperties(item)
		}
		return list
	}
	plain, err := tf.GoValue(value)
	if err != nil {
		return policy.Unknown{}
	}
	return plain
}
