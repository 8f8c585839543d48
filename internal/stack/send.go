package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const (
	// mostRounds bounds how often an action starts again after another one got in first.
	mostRounds = 5
	// visibleWithin is how long an accepted action may stay out of sight before it counts as dropped.
	visibleWithin = 5 * time.Second
	// leastPolls keeps one slow reply that lags from using up that time.
	leastPolls = 3
	// clockSlack allows for Heat's API and its engines running on different machines.
	clockSlack = 5 * time.Second
)

// These errors are possible because Heat accepts, and then silently drops, an action that loses a race.
var (
	errOvertaken = errors.New("other actions on the stack kept getting in first")
	errDisplaced = errors.New("somebody else's action on the stack took the place of this update; apply again to make it")
)

// despiteInterrupt lets a write outlive Ctrl-C or a timeout. If Heat does not reply even then, it asks landed whether the write took effect.
func despiteInterrupt(ctx context.Context, landed heat.Landed, write func(context.Context) error) error {
	lasting, cancel := openstack.Overtime(ctx)
	defer cancel()
	err := write(lasting)
	if err == nil || lasting.Err() == nil {
		return err
	}
	last, cancel := openstack.Overtime(ctx)
	defer cancel()
	if took, _ := landed(last); took {
		return nil
	}
	return fmt.Errorf("gave up waiting for Heat's reply: %w", openstack.ErrOutcomeUnknown)
}

// send makes an update once, even if a reply is lost.
func (w *watcher) send(ctx context.Context, spec Spec, want content, have remote, ours providerTags, secrets []string) error {
	request, err := updateRequest(spec, want, have, ours, secrets)
	if err == nil && justUpdated(have.stack) {
		err = openstack.Sleep(ctx, time.Second)
	}
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return err
	}
	landed := func(lasting context.Context) (bool, error) {
		stack, err := w.get(lasting, w.ref)
		if err == nil && providerTagsOf(stack.Tags).update != ours.update && stack.Status.InProgress() {
			// Heat stores the status before the tags, so this may be our update. If not, it must not be superseded.
			stack, err = w.awaitEnd(ctx, stack)
		}
		return providerTagsOf(stack.Tags).update == ours.update, err
	}
	for range mostRounds {
		err := despiteInterrupt(ctx, landed, func(ctx context.Context) error { return w.Heat.UpdateStack(ctx, w.ref, request, landed) })
		if err != nil {
			return err
		}
		// Only an update that changed neither tags nor status is sent again. The legacy engine stores tags late, and rolls them back.
		visible, err := w.awaitVisible(ctx, func(stack heat.Stack) bool {
			return providerTagsOf(stack.Tags).update == ours.update || statusAndTime(stack) != statusAndTime(have.stack)
		})
		if visible || err != nil {
			w.before, w.update = statusAndTime(have.stack), ours.update
			return nil
		}
	}
	return errOvertaken
}

// justUpdated reports whether an update now might get the same time as the last, since Heat keeps whole seconds.
// Its end would then look like a lagging poll.
func justUpdated(stack heat.Stack) bool {
	updated, err := time.Parse(time.RFC3339, stack.UpdatedTime)
	return stack.UpdatedTime != "" && (err != nil || stack.ShownAt.Sub(updated) < clockSlack)
}

// awaitVisible reports whether an action that Heat has accepted comes to show on the stack.
func (w *watcher) awaitVisible(ctx context.Context, shows func(heat.Stack) bool) (visible bool, err error) {
	accepted, polls := time.Now(), 0
	err = openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		stack, err := w.get(ctx, w.ref)
		visible = err == nil && shows(stack)
		polls++
		return visible || polls >= leastPolls && time.Since(accepted) > visibleWithin, err
	})
	return visible, err
}

// lags reports whether a poll shows the stack as it was before the update. The tags cannot tell: Heat reads them
// after the status, so they may be newer.
func (w *watcher) lags(stack heat.Stack) bool { return statusAndTime(stack) == w.before }

// showsOurs reports whether the stack's last update is the one that was sent, if any was.
func (w *watcher) showsOurs(stack heat.Stack) bool {
	return w.update == "" || providerTagsOf(stack.Tags).update == w.update
}
