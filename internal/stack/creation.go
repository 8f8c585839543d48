package stack

import (
	"context"
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// mayBeOfCreate reports whether a status can come from a stack's create. A rollback does not say what it undoes.
func mayBeOfCreate(status heat.StackStatus) bool {
	return status.Action() == actionCreate || status.Action() == actionRollback
}

// observe updates result from the stack. If a create was left running and the stack is now broken, it finds out whether
// the create failed, which calls for a replacement, or a later action did.
func (m Manager) observe(ctx context.Context, result *Result, stack heat.Stack) (err error) {
	result.observe(stack)
	if result.Creating && Broken(stack.Status) {
		result.Creating, err = m.createHasFailed(ctx, stack)
	}
	return err
}

// createHasFailed reports whether a stack is as its failed create left it.
func (m Manager) createHasFailed(ctx context.Context, stack heat.Stack) (bool, error) {
	if stack.Status.Action() != actionRollback {
		return stack.Status == createFailed, nil
	}
	events, err := m.Heat.StackEvents(ctx, stack.StackRef, "", false)
	if err != nil {
		return false, fmt.Errorf("finding out what the stack %s has rolled back: %w", stack.Name, err)
	}
	return rolledBackCreate(stack.ID, events), nil
}

// rolledBackCreate reports whether the last rollback undid the stack's create. It says no if Heat has purged the events
// that would tell, since a yes destroys the stack.
func rolledBackCreate(stackID string, events []heat.StackEvent) bool {
	for _, event := range slices.Backward(events) {
		if event.PhysicalID == stackID && event.Status.Action() != actionRollback {
			return event.Status == createFailed
		}
	}
	return false
}
