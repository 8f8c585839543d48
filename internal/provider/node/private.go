package node

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// nodePrivate is the private state of heat_node and heat_node_ready.
type nodePrivate struct {
	// Store is the name of the store that has the node.
	Store string `json:"store,omitempty"`
	// RenewalDue is set by a refresh, for the plan that follows.
	RenewalDue bool `json:"renewal_due,omitempty"`
}

// noteStore records that the node is in the provider's store, with no renewal due.
func noteStore(ctx context.Context, services *tf.Services, private tf.PrivateState, diags *diag.Diagnostics) {
	tf.WritePrivate(ctx, private, nodePrivate{Store: services.Nodes.StoreName()}, diags)
}

// dateOrNull is null for the zero time.
func dateOrNull(date time.Time) types.String {
	if date.IsZero() {
		return types.StringNull()
	}
	return types.StringValue(date.Format(time.DateOnly))
}
