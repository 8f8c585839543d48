package node

import (
	"crypto/rand"
	"maps"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

const nameSuffixLength = 10

type resourceModel struct {
	ID             types.String `tfsdk:"id"`
	Name           types.String `tfsdk:"name"`
	NamePrefix     types.String `tfsdk:"name_prefix"`
	Agent          types.String `tfsdk:"agent"`
	AgentURL       types.String `tfsdk:"agent_url"`
	UpgradeAgent   types.Bool   `tfsdk:"upgrade_agent"`
	PollInterval   types.String `tfsdk:"poll_interval"`
	Environment    types.Map    `tfsdk:"environment"`
	UserData       types.String `tfsdk:"user_data"`
	AgentConfig    types.String `tfsdk:"agent_config"`
	Container      types.String `tfsdk:"container"`
	Claim          types.String `tfsdk:"claim"`
	URLsValidUntil types.String `tfsdk:"urls_valid_until"`
	tf.Scope
}

// spec converts the arguments. A name that is still unknown is made from name_prefix.
func (m resourceModel) spec() node.Spec {
	name := m.Name.ValueString()
	if m.Name.IsUnknown() {
		name = m.NamePrefix.ValueString() + strings.ToLower(rand.Text()[:nameSuffixLength])
	}
	return node.Spec{
		Name: name, Agent: m.Agent.ValueString(), AgentURL: m.AgentURL.ValueString(),
		UpgradeAgent: m.UpgradeAgent.ValueBool(), PollInterval: m.PollInterval.ValueString(), Environment: tf.StringMap(m.Environment),
	}
}

// setFrom copies all but the claim from a node, since the claim on the node may be that of another state.
func (m *resourceModel) setFrom(from *node.Node) {
	m.ID, m.Name = types.StringValue(from.ID), types.StringValue(from.Name)
	m.Agent, m.AgentURL = tf.OptionalString(from.Agent), tf.OptionalString(from.AgentURL)
	m.UpgradeAgent, m.PollInterval = types.BoolValue(from.UpgradeAgent), types.StringValue(from.PollInterval)
	if !maps.Equal(tf.StringMap(m.Environment), from.Environment) { // null, an empty map and null values all mean none
		m.Environment = tf.StringMapValue(from.Environment)
	}
	m.UserData, m.AgentConfig, m.Container = types.StringValue(from.UserData), types.StringValue(from.AgentConfig), types.StringValue(from.Container())
}

// takeRenewal keeps an earlier date that still holds. Runs renew the URLs too, and must not change the node's plan.
func (m *resourceModel) takeRenewal(renewal node.Renewal) {
	until := dateOrNull(renewal.Until)
	endsSooner := !until.IsNull() && until.ValueString() < m.URLsValidUntil.ValueString()
	if m.URLsValidUntil.IsNull() || endsSooner {
		m.URLsValidUntil = until
	}
}

// stringList is empty for nil, never null.
func stringList(texts []string) types.List {
	elements := make([]attr.Value, len(texts))
	for i, text := range texts {
		elements[i] = types.StringValue(text)
	}
	return types.ListValueMust(types.StringType, elements)
}
