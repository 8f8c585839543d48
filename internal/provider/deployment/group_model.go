package deployment

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fleet"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/suggest"
)

const statusNotStarted = "NOT_STARTED"

var (
	textMapType      = types.MapType{ElemType: types.StringType}
	memberResultType = schema.NestedAttributeObject{Attributes: memberResultAttributes()}.Type().(types.ObjectType)
)

type groupModel struct {
	ID                types.String  `tfsdk:"id"`
	Servers           types.Map     `tfsdk:"servers"`
	InstanceIDs       types.Map     `tfsdk:"instance_ids"`
	ServerInputValues types.Dynamic `tfsdk:"server_input_values"`
	Outputs           types.Map     `tfsdk:"outputs"`
	BatchSize         types.Int64   `tfsdk:"batch_size"`
	Pause             types.String  `tfsdk:"pause"`
	MaxFailures       types.Int64   `tfsdk:"max_failures"`
	BeforeEach        types.Object  `tfsdk:"before_each"`
	AfterEach         types.Object  `tfsdk:"after_each"`
	Results           types.Map     `tfsdk:"results"`
	SensitiveOutputs  types.Map     `tfsdk:"sensitive_outputs"`
	Remaining         types.Map     `tfsdk:"remaining"`
	runArguments
	tf.Scope
}

// checkServersDiffer belongs in the plan. Validation also runs in a module's tests, where mocked nodes share one id.
func (m groupModel) checkServersDiffer(diags *diag.Diagnostics) {
	servers := tf.StringMap(m.Servers)
	labelOf := map[string]string{}
	for _, label := range slices.Sorted(maps.Keys(servers)) {
		id := servers[label]
		if first, taken := labelOf[id]; taken {
			tf.Invalid(diags, path.Root("servers"), fmt.Errorf("has the same server under the labels %q and %q", first, label))
			return
		}
		labelOf[id] = label
	}
}

func (m groupModel) validateInstanceIDs(diags *diag.Diagnostics) {
	if !tf.IsSet(m.Servers) {
		return
	}
	servers := m.Servers.Elements()
	for _, label := range slices.Sorted(maps.Keys(m.InstanceIDs.Elements())) {
		if servers[label] == nil {
			tf.Invalid(diags, path.Root("instance_ids"), fmt.Errorf("has the label %q, which servers lacks%s", label, suggest.Suffix(label, slices.Sorted(maps.Keys(servers)))))
			return
		}
	}
}

// textIn returns an attribute of an object, or nothing if either is unknown or null.
func textIn(value attr.Value, name string) string {
	object, _ := value.(types.Object)
	text, _ := object.Attributes()[name].(types.String)
	return text.ValueString()
}

// targets returns the servers in the order of their labels, with what the model's results know of them.
// An id that a plan does not know yet is empty.
func (m groupModel) targets(diags *diag.Diagnostics) []fleet.Target {
	servers, instances := tf.StringMap(m.Servers), tf.StringMap(m.InstanceIDs)
	own, results := m.ownValues(diags), m.Results.Elements()
	var targets []fleet.Target
	for _, label := range slices.Sorted(maps.Keys(m.Servers.Elements())) {
		targets = append(targets, fleet.Target{
			Label: label, ServerID: servers[label], InstanceID: instances[label], InputValues: own[label],
			DeploymentID: textIn(results[label], "id"), PinnedKey: textIn(results[label], "key_fingerprint"),
		})
	}
	return targets
}

// wantedMembers is the group without its pace and timeouts, for a comparison. Validation has reported the arguments that are wrong.
func (m groupModel) wantedMembers(inlineDigest string) fleet.Group {
	var ignored diag.Diagnostics
	group := fleet.Group{ID: m.ID.ValueString(), Spec: m.spec(&ignored), Targets: m.targets(&ignored)}
	group.Spec.InlineDigest = inlineDigest
	return group
}

// group converts the model. The caller adds the timeout of its own operation.
func (m groupModel) group(ctx context.Context, diags *diag.Diagnostics) fleet.Group {
	return fleet.Group{
		ID: m.ID.ValueString(), Spec: m.spec(diags), Targets: m.targets(diags),
		Pace:       fleet.Pace{BatchSize: int(m.BatchSize.ValueInt64()), Pause: tf.Duration(m.Pause), MaxFailures: int(m.MaxFailures.ValueInt64())},
		BeforeEach: stepOf("before_each", m.BeforeEach), AfterEach: stepOf("after_each", m.AfterEach),
		DeleteTimeout: runTimeout(ctx, m.Timeouts.Delete, diags), DespiteDeleteFailure: m.despiteDeleteFailure(),
	}
}

// markUnaffected tells an update's targets whether the plan has promised to keep their results.
func (m groupModel) markUnaffected(targets []fleet.Target) {
	planned := m.Results.Elements()
	for i, target := range targets {
		result := planned[target.Label]
		targets[i].Unaffected = result != nil && !result.IsUnknown()
	}
}

// takeImport fills in the arguments. Heat has no record of the pace, which gets its defaults.
func (m *groupModel) takeImport(group fleet.Group) {
	servers, instances, own := map[string]string{}, map[string]string{}, map[string]map[string]any{}
	for _, target := range group.Targets {
		if len(target.InputValues) > 0 {
			own[target.Label] = target.InputValues
		}
		servers[target.Label] = target.ServerID
		if target.InstanceID != "" {
			instances[target.Label] = target.InstanceID
		}
	}
	m.refresh(group.Spec.Arguments)
	m.ID, m.Servers = types.StringValue(group.ID), tf.StringMapValue(servers)
	m.ServerInputValues = tf.OptionalObject(own)
	if len(instances) > 0 {
		m.InstanceIDs = tf.StringMapValue(instances)
	}
	m.BatchSize, m.Pause, m.MaxFailures = types.Int64Value(defaultBatchSize), types.StringValue(defaultPause), types.Int64Value(0)
}
