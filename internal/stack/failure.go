package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// failure says why the last action failed. It reads the top stack's events: a rollback overwrites the stack's own
// reason and deletes the nested stacks, but each event's reason holds the whole path down to the resource.
func (w *watcher) failure(ctx context.Context, stack heat.Stack) error {
	events, err := w.Heat.StackEvents(ctx, w.ref, "", false)
	resources, _ := w.Heat.StackResources(ctx, w.ref, false) // without these, a long reason may stay cut
	for i, event := range events {
		events[i].Reason, events[i].Cut = uncutReason(event, stack, resources), false
	}
	message := explain(stack, events, w.redact)
	if err != nil {
		message += fmt.Sprintf("\n\nIts events could not be read: %v", err)
	}
	return errors.New(message)
}

// uncutReason restores the end of an event's reason, where the cause is, if the stack or the resource still has it.
func uncutReason(event heat.StackEvent, stack heat.Stack, resources []heat.StackResource) string {
	if !event.Cut {
		return event.Reason
	}
	for _, resource := range resources {
		if resource.Name == event.Resource && strings.HasPrefix(resource.Reason, event.Reason) {
			return resource.Reason
		}
	}
	if at := strings.Index(stack.StatusReason, event.Reason); at >= 0 {
		return stack.StatusReason[at:]
	}
	return event.ShownReason()
}

func explain(stack heat.Stack, events []heat.StackEvent, redact redactor) string {
	var causes, reasons []string
	for _, event := range events {
		isStack := event.PhysicalID == stack.ID
		switch {
		case isStack && event.Status.InProgress() && event.Status.Action() != actionRollback:
			causes, reasons = nil, nil
		case isStack && event.Status.Failed():
			reasons = append(reasons, event.Reason)
		case event.Status.Failed():
			reason := strings.ReplaceAll(redact.reason(event.Reason), "\n", "\n    ")
			cause := fmt.Sprintf("%s (%s): %s", redact.text(deepestResource(event)), event.Status, reason)
			if !slices.Contains(causes, cause) {
				causes = append(causes, cause)
			}
		}
	}
	message := fmt.Sprintf("the stack %s is %s", stack.Name, stack.Status)
	if stack.Status.Action() == actionRollback && !stack.Status.Failed() {
		message += ": the change failed, and Heat undid it"
	}
	if len(reasons) == 0 || stack.Status.Failed() && !slices.Contains(reasons, stack.StatusReason) {
		reasons = append(reasons, stack.StatusReason)
	}
	for _, reason := range reasons {
		if !strings.HasPrefix(reason, "Resource ") || len(causes) == 0 { // otherwise it repeats a cause
			message += "\n\nHeat's reason: " + redact.reason(reason)
		}
	}
	if len(causes) > 0 {
		message += "\n\nFailed resources:\n" + List(causes)
	}
	return message
}

var pathStep = strings.NewReplacer("].resources.", "/", "].resources[", "/", ".resources.", "/", ".resources[", "/", "]", "")

// deepestResource reads the path in a reason, which Heat writes in one piece or in several:
//
//	ValueError: resources.app.resources[0].resources.db: out of disk
//	resources.app: Resource CREATE failed: ValueError: resources.db: out of disk
func deepestResource(event heat.StackEvent) string {
	var steps []string
	parts := strings.Split(event.Reason, ": ")
	for _, part := range parts[:len(parts)-1] {
		if strings.HasPrefix(part, "resources.") || strings.HasPrefix(part, "resources[") {
			path, _, _ := strings.Cut(part[len("resources."):], ".properties")
			steps = append(steps, pathStep.Replace(path))
		}
	}
	if path := strings.Join(steps, "/"); strings.HasPrefix(path, event.Resource+"/") {
		return path
	}
	return event.Resource
}
