package provider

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
)

func (*clusterPolicyResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config clusterPolicyModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); resp.Diagnostics.HasError() {
		return
	}
	properties, err := goValue(config.Properties)
	if _, isObject := properties.(map[string]any); properties != nil && !isObject {
		err = fmt.Errorf("properties must be an object, not %s; yamldecode and jsondecode turn text into one", jsonvalue.Kind(properties))
	}
	if err != nil && !errors.Is(err, errUnknown) {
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

func (r *clusterPolicyResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	config, plan, state, exists := readPlan[clusterPolicyModel](ctx, req, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	plan.Bindings = enabledByDefault(config.Bindings)
	if plan.Properties = config.Properties; underlying(config.Properties).IsNull() {
		plan.Properties = dynamicValue(map[string]any{})
	}
	if r.checkPolicySpec(ctx, plan, state, &resp.Diagnostics) {
		plan.Properties = state.Properties
	} else if exists {
		resp.RequiresReplace.Append(path.Root("properties"))
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// enabledByDefault works from the configuration, as the framework cannot tell which element of a set a default belongs to.
func enabledByDefault(bindings types.Set) types.Set {
	if !isSet(bindings) {
		return bindings
	}
	blocks := bindings.Elements()
	for i, block := range blocks {
		if fields, known := fieldsOf(block); known && fields["enabled"].IsNull() {
			blocks[i] = policyBindingValue(fields["cluster"], types.BoolValue(true))
		}
	}
	return types.SetValueMust(policyBindingType, blocks)
}

// checkPolicySpec checks what is known of a new type or new properties, and reports whether the old policy will do.
func (r *clusterPolicyResource) checkPolicySpec(ctx context.Context, plan, state clusterPolicyModel, diags *diag.Diagnostics) (unchanged bool) {
	sameType := plan.Type.Equal(state.Type)
	if sameType && (byContent{}).same(plan.Properties, state.Properties) {
		return true
	}
	if r.services == nil || plan.Type.IsUnknown() {
		return false
	}
	schema, err := r.policies().Schema(ctx, plan.Type.ValueString())
	if _, unknownType := errors.AsType[*policy.UnknownTypeError](err); unknownType {
		diags.AddAttributeError(path.Root("type"), "Invalid type", err.Error())
		return false
	}
	if errors.Is(err, openstack.ErrSettingsUnknown) && state.ID.IsNull() || failed(diags, "Cannot check the cluster policy", err) {
		return false
	}
	properties := partlyKnownProperties(plan.Properties)
	if sameType && schema.Same(properties, partlyKnownProperties(state.Properties)) {
		return true
	}
	if _, err = goValue(plan.Properties); err == nil {
		err = r.policies().Validate(ctx, schema, properties)
	} else {
		err = schema.Check(properties)
	}
	if openstack.IsTransient(err) {
		failed(diags, "Cannot check the cluster policy", err)
	} else if err != nil {
		diags.AddAttributeError(path.Root("properties"), "Invalid properties for "+plan.Type.ValueString(), describe(err))
	}
	return false
}

// partlyKnownProperties is goValue with policy.Unknown for each unknown part, so that a misspelt key beside one is
// found before a replacement has destroyed the old policy.
func partlyKnownProperties(value attr.Value) any {
	if fields, ok := fieldsOf(value); ok {
		object := make(map[string]any, len(fields))
		for key, field := range fields {
			object[key] = partlyKnownProperties(field)
		}
		return object
	}
	if items, ok := elementsOf(value); ok {
		list := make([]any, len(items))
		for i, item := range items {
			list[i] = partlyKnownProperties(item)
		}
		return list
	}
	plain, err := goValue(value)
	if err != nil {
		return policy.Unknown{}
	}
	return plain
}
