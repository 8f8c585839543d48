package stack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const (
	// nameReleaseTime is how long a delete waits for the deleted stack to give up its name.
	nameReleaseTime  = 30 * time.Second
	redeleteInterval = 5 * time.Second
)

// Delete waits for any action in progress, deletes the stack and waits until it is gone.
// It returns openstack.ErrClaimed, and does nothing, if the stack has been taken over.
func (m Manager) Delete(ctx context.Context, record Record) error {
	unlock, err := m.Names.Lock(ctx, record.Name)
	if err != nil {
		return err
	}
	defer unlock()
	w := m.watch(record.StackRef, record.redactor())
	if err := w.delete(ctx, record.Claim); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, nameReleaseTime)
	defer cancel()
	_ = w.awaitName(ctx) // the stack is gone either way, and a create waits for the name too
	return nil
}

// delete returns once the stack is gone. It asks again if another action got in first.
func (w *watcher) delete(ctx context.Context, claim string) error {
	stack, err := w.get(ctx, w.ref)
	for range mostRounds {
		if err == nil && !providerTagsOf(stack.Tags).claimedByOther(claim) {
			stack, err = w.idle(ctx)
		}
		if err != nil {
			return ignoreGone(err)
		}
		if providerTagsOf(stack.Tags).claimedByOther(claim) {
			return openstack.ErrClaimed
		}
		if err := w.Heat.DeleteStack(ctx, w.ref, w.deleteLanded(stack)); err != nil {
			return err
		}
		// Wait for the status to move, or an earlier delete's failure would be taken for this one's.
		// An error here comes again in awaitEnd.
		before := statusAndTime(stack)
		_, _ = w.awaitVisible(ctx, func(stack heat.Stack) bool { return statusAndTime(stack) != before })
		stack, err = w.awaitEnd(ctx, heat.Stack{Status: deleteInProgress})
		if err == nil && stack.Status.Action() == actionDelete {
			return w.failure(ctx, stack)
		} else if err != nil {
			return ignoreGone(err)
		}
	}
	return errOvertaken
}

func ignoreGone(err error) error {
	if errors.Is(err, ErrGone) {
		return nil
	}
	return err
}

func (w *watcher) deleteLanded(before heat.Stack) heat.Landed {
	return func(ctx context.Context) (bool, error) {
		stack, err := w.get(ctx, w.ref)
		if errors.Is(err, ErrGone) {
			return true, nil
		}
		return stack.Status.Action() == actionDelete && statusAndTime(stack) != statusAndTime(before), err
	}
}

// awaitName waits until a deleted stack gives up its name. That happens a moment after
// DELETE_COMPLETE or, if Heat's engine stopped in between, at a second delete.
func (w *watcher) awaitName(ctx context.Context) error {
	asked := time.Now()
	err := openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		if _, err := w.Find(ctx, w.ref.Name+"/"+w.ref.ID); err != nil || time.Since(asked) < redeleteInterval {
			return false, err
		}
		asked = time.Now()
		return false, w.Heat.DeleteStack(ctx, w.ref, nil)
	})
	if ignoreGone(err) != nil {
		return fmt.Errorf("waiting for the deleted stack %s to give up its name: %w", w.ref.ID, err)
	}
	return nil
}
