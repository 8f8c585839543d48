//go:build acceptance

package deployment_test

import (
	"testing"
)

// Under create_before_destroy a node has two machines for a while, and each writes over the other's status.
func TestAccTheOldMachineOfANodeHoldsUpNoSecret(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("new")
	r.awaitStatus("the new machine reports", func(_, instanceID string) bool { return instanceID == "new" })
	r.startAgent("old")
	r.awaitStatus("the old machine reports", func(_, instanceID string) bool { return instanceID == "old" })
	// Unasked, an idle agent reports again only after more than three minutes.
	r.inputs, r.outputs = "{}", "{}"
	r.site(`instance_id = "new"`, `secret_inputs_wo = { word = "plum-7731" }`, "secret_inputs_wo_version = 1", `timeouts { create = "90s" }`)
	r.Apply()
	r.expectRuns("CREATE plum-7731")
}
