package stack

import (
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestRolledBackCreate(t *testing.T) {
	for history, want := range map[string]bool{
		"CREATE_IN_PROGRESS CREATE_FAILED ROLLBACK_IN_PROGRESS ROLLBACK_COMPLETE":            true,
		"CREATE_COMPLETE UPDATE_IN_PROGRESS UPDATE_FAILED ROLLBACK_COMPLETE":                 false,
		"CREATE_FAILED ROLLBACK_COMPLETE UPDATE_COMPLETE UPDATE_IN_PROGRESS ROLLBACK_FAILED": false,
		"ROLLBACK_COMPLETE": false,
	} {
		var events []heat.StackEvent
		for status := range strings.FieldsSeq(history) {
			events = append(events, heat.StackEvent{PhysicalID: "id", Status: heat.StackStatus(status)}, heat.StackEvent{Resource: "db", Status: createFailed})
		}
		if got := rolledBackCreate("id", events); got != want {
			t.Errorf("%s: got %t", history, got)
		}
	}
}
