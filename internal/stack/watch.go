package stack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const (
	eventInterval = time.Second
	// rollbackDelay is how long a failure may stand before its rollback starts. After cancel_without_rollback none does.
	rollbackDelay = 10 * time.Second
)

// watcher follows one stack, and logs its events.
type watcher struct {
	Manager
	ref    heat.StackRef
	redact redactor
	// lastEvent is the newest event that has been logged or passed over.
	lastEvent string
	logged    map[string]bool
	// before is the stack's status and time before the update that was sent, and update is the value of that update's tag.
	before, update string
}

func (m Manager) watch(ref heat.StackRef, redact redactor) *watcher {
	return &watcher{Manager: m, ref: ref, redact: redact, logged: map[string]bool{}}
}

// skipOldEvents keeps a stack's history out of the log.
func (w *watcher) skipOldEvents(ctx context.Context) {
	if w.lastEvent == "" {
		w.lastEvent, _ = w.Heat.LastStackEvent(ctx, w.ref) // at worst the log is longer
	}
}

// idle returns the stack once no action is in progress.
func (w *watcher) idle(ctx context.Context) (heat.Stack, error) {
	stack, err := w.get(ctx, w.ref)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return stack, fmt.Errorf("timed out while reading the stack %s: %w", w.ref.Name, err)
	} else if err != nil {
		return stack, err
	}
	w.skipOldEvents(ctx)
	if !stack.Status.InProgress() && !mayRollBack(stack) {
		return stack, nil
	}
	logging.Info(ctx, "Waiting for the stack's action in progress", map[string]any{"stack": w.ref.Name, "status": stack.Status})
	return w.awaitEnd(ctx, stack)
}

func mayRollBack(stack heat.Stack) bool {
	return !stack.DisableRollback && (stack.Status == createFailed || stack.Status == updateFailed)
}

// awaitEnd waits for the end of an action, and of its rollback. With an error it still returns the stack as last seen.
func (w *watcher) awaitEnd(ctx context.Context, last heat.Stack) (heat.Stack, error) {
	lastLogged, lastBusy := time.Now(), time.Now()
	err := openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		stack, err := w.get(ctx, w.ref)
		if err != nil || w.lags(stack) {
			return false, err
		}
		last = stack
		if stack.Status.InProgress() {
			lastBusy = time.Now()
		} else if !mayRollBack(stack) || time.Since(lastBusy) > rollbackDelay {
			return true, nil
		}
		if time.Since(lastLogged) >= eventInterval {
			w.logEvents(ctx, true)
			lastLogged = time.Now()
		}
		return false, nil
	})
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil:
		return last, w.timedOut(ctx, last, err)
	case ctx.Err() == nil && !w.logEvents(ctx, true):
		w.logEvents(ctx, false)
	}
	return last, err
}

// logEvents reports whether there were any. A failure to read them is no reason to stop waiting.
func (w *watcher) logEvents(ctx context.Context, nested bool) bool {
	events, err := w.Heat.StackEvents(ctx, w.ref, w.lastEvent, nested)
	if err != nil {
		logging.Debug(ctx, "Cannot read the stack's events", map[string]any{"stack": w.ref.Name, "error": err.Error()})
	}
	for _, event := range events {
		reason := w.redact.text(event.ShownReason())
		if event.Status.Failed() {
			reason = w.redact.reason(event.ShownReason())
		}
		if !w.logged[event.ID] { // Heat starts the list again if it has purged the marker
			logging.Info(ctx, "Stack event", map[string]any{
				"stack": w.ref.Name, "time": event.Time, "resource": event.Resource, "status": event.Status, "reason": reason,
			})
		}
		w.logged[event.ID], w.lastEvent = true, event.ID
	}
	return len(events) > 0
}

func (w *watcher) timedOut(ctx context.Context, last heat.Stack, cause error) error {
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	resources, _ := w.Heat.StackResources(ctx, w.ref, true) // the timeout is reported even if this fails
	var busy []string
	for _, resource := range resources {
		if resource.Status.InProgress() {
			busy = append(busy, describeResource(resource))
		}
	}
	detail := ""
	if len(busy) > 0 {
		detail = "\n\nStill in progress:\n" + List(busy)
	}
	return fmt.Errorf("waiting while the stack %s is %s: %w. The timeouts block sets the limit.%s", w.ref.Name, last.Status, cause, detail)
}
