package deployment

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	Results           types.Map     `tfsdk:"results"`
	SensitiveOutputs  types.Map     `tfsdk:"sensitive_outputs"`
	Remaining         types.Map     `tfsdk:"remaining"`
	runArguments
	tf.Scope
}

// checkServersDiffer belongs in the plan. Validation also runs in a module's tests, where mocked nodes share one id.
func (m groupModel) checkServersDiffer(diags *diag.Diagnostics) {
	servers, labels := tf.StringMap(m.Servers), slices.Sorted(maps.Keys(m.Servers.Elements()))
	holders := map[string]string{}
	for _, label := range labels {
		id, known := servers[label]
		if first, taken := holders[id]; known && taken {
			tf.Invalid(diags, path.Root("servers"), fmt.Errorf("has the same server under the labels %q and %q", first, label))
			return
		} else if known {
			holders[id] = label
		}
	}
}

func (m groupModel) validateInstanceIDs(diags *diag.Diagnostics) {
	labels := slices.Sorted(maps.Keys(m.Servers.Elements()))
	for _, label := range slices.Sorted(maps.Keys(m.InstanceIDs.Elements())) {
		if _, listed := slices.BinarySearch(labels, label); listed || !tf.IsSet(m.Servers) {
			continue
		}
		tf.Invalid(diags, path.Root("instance_ids"), fmt.Errorf("has the label %q, which servers lacks%s", label, suggest.Suffix(label, labels)))
		return
	}
}

// resultText returns an attribute of an element of results, or nothing if either is unknown or null.
func resultText(result attr.Value, name string) string {
	object, _ := result.(types.Object)
	text, _ := object.Attributes()[name].(types.String)
	return text.ValueString()
}

// targets returns the servers in the order of their labels, with what the model's results know of them.
func (m groupModel) targets() []fleet.Target {
	servers, instances, results := tf.StringMap(m.Servers), tf.StringMap(m.InstanceIDs), m.Results.Elements()
	var targets []fleet.Target
	for _, label := range slices.Sorted(maps.Keys(servers)) {
		targets = append(targets, fleet.Target{
			Label: label, ServerID: servers[label], InstanceID: instances[label],
			DeploymentID: resultText(results[label], "id"), PinnedKey: resultText(results[label], "key_fingerprint"),
		})
	}
	return targets
}

func (m groupModel) targetsByServer() map[string]fleet.Target {
	byServer := map[string]fleet.Target{}
	for _, target := range m.targets() {
		byServer[target.ServerID] = target
	}
	return byServer
}

// group converts the model. The caller adds the timeout of its own operation.
func (m groupModel) group(ctx context.Context, diags *diag.Diagnostics) fleet.Group {
	targets, own := m.targets(), m.ownValues(diags)
	for i, target := range targets {
		targets[i].InputValues = own[target.Label]
	}
	return fleet.Group{
		ID: m.ID.ValueString(), Spec: m.spec(diags), Targets: targets,
		Pace:          fleet.Pace{BatchSize: int(m.BatchSize.ValueInt64()), Pause: tf.Duration(m.Pause), MaxFailures: int(m.MaxFailures.ValueInt64())},
		DeleteTimeout: runTimeout(ctx, m.Timeouts.Delete, diags), DespiteDeleteFailure: m.OnDeleteFailure.ValueString() == onDeleteContinue,
	}
}

// carryOver tells an update's targets what the plan has promised, and which keys the state has pinned.
func (m groupModel) carryOver(state groupModel, targets []fleet.Target) {
	before, planned, released := state.targetsByServer(), m.Results.Elements(), m.acceptsNewKey(state.runArguments)
	for i := range targets {
		target := &targets[i]
		target.Unaffected = planned[target.Label] != nil && !planned[target.Label].IsUnknown()
		if old := before[target.ServerID]; !released && strings.EqualFold(old.InstanceID, target.InstanceID) {
			target.PinnedKey = old.PinnedKey
		}
	}
}

// takeImport fills in the arguments. Heat has no record of the pace, which gets its defaults.
func (m *groupModel) takeImport(group fleet.Group) {
	servers, instances, own := map[string]string{}, map[string]string{}, map[string]map[string]any{}
	for _, target := range group.Targets {
		if len(target.InputValues) > 0 {
			own[target.Label] = target.InputValues
		}
		if servers[target.Label] = target.ServerID; target.InstanceID != "" {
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
