package tf

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
)

// ByContent is the plan modifier for dynamic values and for YAML or JSON text. If the configuration means the
// same as the state, the plan keeps the state's spelling and so shows nothing.
// A resource that has computed attributes also calls KeepStateIfUnchanged in its ModifyPlan.
//
// Do not attach it to a dynamic attribute that is updated in place; call Same and Refreshed there. If part of the value
// were unknown at plan time and then turned out unchanged, the state's spelling would contradict the plan's and fail the apply.
type ByContent struct {
	// Meaning reduces a jsonvalue to what counts, for example by parsing text or by filling in defaults. Nil keeps it.
	Meaning func(value any) (any, error)
	// Replace makes a change of meaning replace the resource.
	Replace bool
}

var (
	_ planmodifier.Dynamic = ByContent{}
	_ planmodifier.String  = ByContent{}
)

func (ByContent) Description(context.Context) string { return "Compared by content." }

func (m ByContent) MarkdownDescription(ctx context.Context) string { return m.Description(ctx) }

func (m ByContent) PlanModifyDynamic(_ context.Context, req planmodifier.DynamicRequest, resp *planmodifier.DynamicResponse) {
	if !req.State.Raw.IsNull() {
		resp.PlanValue, resp.RequiresReplace = planByContent(m, req.StateValue, req.PlanValue)
	}
}

func (m ByContent) PlanModifyString(_ context.Context, req planmodifier.StringRequest, resp *planmodifier.StringResponse) {
	if !req.State.Raw.IsNull() {
		resp.PlanValue, resp.RequiresReplace = planByContent(m, req.StateValue, req.PlanValue)
	}
}

func planByContent[V attr.Value](m ByContent, state, plan V) (planned V, replace bool) {
	switch {
	case !m.Same(state, plan):
		return plan, m.Replace
	case IsSet(state) && IsSet(plan): // Terraform lets a plan keep the old value only if neither is null
		return state, false
	}
	return plan, false
}

// Same reports whether two values are known and mean the same.
func (m ByContent) Same(a, b attr.Value) bool {
	left, leftErr := m.read(a)
	right, rightErr := m.read(b)
	return leftErr == nil && rightErr == nil && jsonvalue.Equal(left, right)
}

func (m ByContent) read(value attr.Value) (any, error) {
	plain, err := GoValue(value)
	if err != nil || m.Meaning == nil {
		return plain, err
	}
	return m.Meaning(plain)
}

// Refreshed returns what Read should store: the state's own spelling, unless the cloud's value means something else.
func Refreshed[V attr.Value](m ByContent, state, cloud V) V {
	if m.Same(state, cloud) {
		return state
	}
	return cloud
}

// KeepStateIfUnchanged empties a plan in which no argument changed, and reports whether it did. The framework makes
// computed attributes unknown as soon as a spelling differs, before ByContent runs, and that alone would plan an update.
func KeepStateIfUnchanged(req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) bool {
	var config, state, plan map[string]tftypes.Value
	if req.State.Raw.IsNull() || resp.Plan.Raw.IsNull() ||
		req.Config.Raw.As(&config) != nil || req.State.Raw.As(&state) != nil || resp.Plan.Raw.As(&plan) != nil {
		return false
	}
	plan = maps.Clone(plan)
	maps.DeleteFunc(plan, func(name string, planned tftypes.Value) bool {
		return planned.Equal(state[name]) || !planned.IsKnown() && config[name].IsNull()
	})
	if len(plan) == 0 {
		resp.Plan.Raw = req.State.Raw.Copy()
	}
	return len(plan) == 0
}
