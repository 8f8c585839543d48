package stack

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestDeepestResource(t *testing.T) {
	for reason, want := range map[string]string{
		"ValueError: resources.app.resources.group.resources[0].resources.db: out of disk":           "app/group/0/db",
		"resources.app: Resource CREATE failed: ValueError: resources.db: out of disk":               "app/db",
		"resources.app: resources[1]: Resource UPDATE failed: X: resources.my db: no":                "app/1/my db",
		"StackValidationFailed: resources.app.resources.db: Property error: db.properties.size: bad": "app/db",
		"resources.app.properties.size: bad":                                                         "app",
		"CREATE aborted":                                                                             "app",
	} {
		if got := deepestResource(heat.StackEvent{Resource: "app", Reason: reason}); got != want {
			t.Errorf("%q: got %q, want %q", reason, got, want)
		}
	}
}

func TestExplainUsesOnlyTheLastActionAndItsRollback(t *testing.T) {
	stack := heat.Stack{StackRef: heat.StackRef{Name: "app", ID: "id"}, Status: "ROLLBACK_COMPLETE", StatusReason: "Stack ROLLBACK completed successfully"}
	got := explain(stack, []heat.StackEvent{
		{Resource: "old", Status: "CREATE_FAILED", Reason: "long ago"},
		{PhysicalID: "id", Status: "UPDATE_IN_PROGRESS"},
		{Resource: "db", Status: "UPDATE_FAILED", Reason: "UPDATE aborted"},
		{PhysicalID: "id", Status: "UPDATE_FAILED", Reason: "Timed out"},
		{PhysicalID: "id", Status: "ROLLBACK_IN_PROGRESS"},
	}, redactor{})
	const want = "the stack app is ROLLBACK_COMPLETE: the change failed, and Heat undid it\n\nHeat's reason: Timed out\n\nFailed resources:\n  db (UPDATE_FAILED): UPDATE aborted"
	if got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestWholeReason(t *testing.T) {
	stack := heat.Stack{StatusReason: "Resource CREATE failed: resources.web: out of disk"}
	resources := []heat.StackResource{{Name: "web", Reason: "state changed"}, {Name: "db", Reason: "resources.db: no quota"}}
	for event, want := range map[heat.StackEvent]string{
		{Resource: "db", Reason: "resources.db: no", Cut: true}:     "resources.db: no quota",
		{Resource: "web", Reason: "resources.web: out", Cut: true}:  "resources.web: out of disk",
		{Resource: "app", Reason: "Resource CREATE f", Cut: true}:   stack.StatusReason,
		{Resource: "gone", Reason: "resources.gone: no", Cut: true}: "resources.gone: no [cut]",
		{Resource: "db", Reason: "resources.db"}:                    "resources.db",
	} {
		if got := uncutReason(event, stack, resources); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
