package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// Create makes the stack, or takes over the one with the same name and owner.
// Whenever the result is not nil the stack exists and must be recorded, even with an error. A take-over that fails gives nil.
func (m Manager) Create(ctx context.Context, spec Spec) (*Result, error) {
	want, err := parseSpec(spec)
	if err != nil {
		return nil, err
	}
	w := m.watch(heat.StackRef{Name: spec.Name}, newRedactor(want, spec.Secrets))
	record := Record{Claim: m.Claims.New(), Private: Private{Key: uuid.NewString()}}.Recording(spec)
	unlock, err := m.Names.Lock(ctx, spec.Name)
	if err != nil {
		return nil, err
	}
	var inUse bool
	for range mostRounds { // a stack of this name may come or go between the look-up and the request
		inUse, err = w.start(ctx, spec, want, &record)
		if !errors.Is(err, ErrGone) && !openstack.HasType(err, "StackExists") {
			break
		}
	}
	unlock()
	if err != nil {
		return nil, w.redact.err(err)
	}
	record.StackRef, record.Unconfirmed, record.Creating = w.ref, record.Secrets, record.Status == createInProgress
	result := &Result{Record: record}
	err = w.finish(ctx, spec, want, result)
	if inUse && err != nil && !errors.Is(err, context.Canceled) {
		// Terraform taints what a failed create records, and would destroy a stack that only failed to update.
		return nil, fmt.Errorf("%w\n\nThe stack existed before, so it is kept out of state, where it would be replaced. The next apply takes it over again", err)
	}
	result.Creating = result.Creating && (err == nil || errors.Is(err, context.Canceled)) // after an error Terraform taints the stack, and the user may untaint it
	return result, err
}

// start gets the create or the take-over under way, and notes in record the status that it gives the stack.
// It reports whether the stack may be in use: it was there before, and its create had not failed.
func (w *watcher) start(ctx context.Context, spec Spec, want content, record *Record) (inUse bool, err error) {
	ours := providerTags{claim: record.Claim, owner: ownerTagValue(w.Owner)}
	lasting, cancel := openstack.Overtime(ctx)
	defer cancel()
	existing, err := w.Find(lasting, spec.Name)
	if errors.Is(err, ErrGone) {
		return false, w.post(ctx, spec, want, ours, record)
	} else if err != nil {
		return false, err
	}
	w.ref = existing.StackRef
	theirs := providerTagsOf(existing.Tags)
	isOwned := w.Claims.MayTakeOver(ours.owner, theirs.owner, theirs.claim) && existing.Name == spec.Name
	isLeaving := existing.Status.Action() == actionDelete && existing.Status.InProgress()
	switch {
	case existing.Status == deleteComplete:
		return false, w.postAfterDelete(ctx, spec, want, ours, record)
	case theirs.claim == ours.claim: // an earlier try of this very create took effect late
		record.Status = existing.Status
		return false, nil
	case !isOwned && !isLeaving:
		return false, &openstack.ExistsError{Kind: "stack", Name: existing.Name, ID: existing.ID, Owner: theirs.owner}
	}
	w.redact.incomplete = true // until its hidden values are known
	existing, err = w.idle(ctx)
	if err != nil {
		return false, err
	}
	if !isOwned {
		return false, &openstack.ExistsError{Kind: "stack", Name: existing.Name, ID: existing.ID, Owner: theirs.owner}
	}
	if existing.Status.Action() == actionDelete { // Heat cannot update what it failed to delete
		if err := w.delete(ctx, theirs.claim); err != nil {
			return false, err
		}
		return false, w.postAfterDelete(ctx, spec, want, ours, record)
	}
	return w.takeOver(ctx, spec, existing, ours, record)
}

func (w *watcher) takeOver(ctx context.Context, spec Spec, existing heat.Stack, ours providerTags, record *Record) (inUse bool, err error) {
	have, err := w.fetch(ctx, existing)
	if err != nil {
		return false, err
	}
	unfinished, err := w.createHasFailed(ctx, existing)
	if err != nil {
		return false, err
	}
	record.Status, record.Endings, record.Hidden = updateInProgress, have.endings(), append(record.Hidden, have.hiddenNames()...)
	spec, want, err := parseFor(spec, have.content, record.Endings)
	if err != nil {
		return false, err
	}
	w.redact = record.redactorFor(want, spec.Secrets)
	ours.update = hiddenDigest(record.Private, want, spec.SecretsVersion) + "." + newToken()
	return !unfinished, w.send(ctx, spec, want, have, ours, record.Secrets)
}

// postAfterDelete creates a stack in place of the deleted one that w follows.
func (w *watcher) postAfterDelete(ctx context.Context, spec Spec, want content, ours providerTags, record *Record) error {
	if err := w.awaitName(ctx); err != nil {
		return err
	}
	return w.post(ctx, spec, want, ours, record)
}

// post asks Heat for a new stack, and makes w follow it.
func (w *watcher) post(ctx context.Context, spec Spec, want content, ours providerTags, record *Record) error {
	record.Status, w.redact.incomplete = createInProgress, false
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	request := fullRequest(spec, want, ours)
	request.Name = spec.Name
	var found heat.Stack
	var id string
	landed := func(ctx context.Context) (_ bool, err error) {
		found, err = w.Find(ctx, spec.Name)
		if errors.Is(err, ErrGone) {
			return false, nil
		}
		return providerTagsOf(found.Tags).claim == ours.claim, err
	}
	err := despiteInterrupt(ctx, landed, func(ctx context.Context) (err error) {
		id, err = w.Heat.CreateStack(ctx, request, landed)
		return err
	})
	w.ref = heat.StackRef{Name: spec.Name, ID: cmp.Or(id, found.ID)}
	return err
}

// finish follows an action that Heat has accepted, as far as spec asks.
func (w *watcher) finish(ctx context.Context, spec Spec, want content, result *Result) error {
	// The stack's registry can only have more than was sent if Heat added it.
	if text, err := w.Heat.StackEnvironment(ctx, w.ref); err == nil {
		environment, _ := hot.ParseEnvironment(text)
		result.Aliases = names(only(environment.ResourceRegistry, func(key string) bool { return want.Registry[key] == nil && strings.Contains(key, "::") }))
	}
	if spec.Wait {
		stack, err := w.awaitEnd(ctx, heat.Stack{Status: result.Status})
		result.Status = stack.Status
		if err != nil {
			return err
		}
	}
	return w.conclude(ctx, spec, result)
}

// conclude reads the outputs, and reports a failure.
func (w *watcher) conclude(ctx context.Context, spec Spec, result *Result) error {
	var stack heat.Stack
	err := openstack.Wait(ctx, func(ctx context.Context) (_ bool, err error) {
		stack, err = w.getWithOutputs(ctx, w.ref, w.redact)
		return !w.lags(stack) && (!stack.Status.InProgress() || !spec.Wait && w.showsOurs(stack)), err
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return w.timedOut(ctx, heat.Stack{Status: cmp.Or(stack.Status, result.Status)}, err)
	} else if err != nil {
		return err
	}
	if err := w.observe(ctx, result, stack); err != nil {
		return err
	}
	if Broken(stack.Status) && result.ImportedAs == "" || stack.Status.Action() == actionDelete {
		return w.failure(ctx, stack)
	}
	if !w.showsOurs(stack) {
		return errDisplaced
	}
	return nil
}

// Update waits for any action in progress, and then sends what Heat still lacks, if anything.
// A nil result means that the change was not made. Any other must be recorded, even with an error.
func (m Manager) Update(ctx context.Context, prior Record, spec Spec) (*Result, error) {
	step, err := Decide(prior, spec)
	if err != nil {
		return nil, err
	}
	want, _ := parseSpec(spec)
	w := m.watch(prior.StackRef, prior.redactorFor(want, spec.Secrets))
	result := &Result{Record: prior.Recording(spec)}
	if !step.Send {
		if spec.Wait {
			if _, err := w.idle(ctx); err != nil {
				return result, err
			}
		}
		return result, w.conclude(ctx, spec, result)
	}

	stack, err := w.idle(ctx)
	if err != nil {
		return nil, err
	}
	if providerTagsOf(stack.Tags).claimedByOther(prior.Claim) {
		return nil, openstack.ErrClaimed
	}
	if err := w.observe(ctx, result, stack); err != nil {
		return nil, err
	}
	have, err := w.fetch(ctx, stack)
	if err != nil {
		return nil, err
	}
	spec, want, err = parseFor(spec, have.content, prior.Endings)
	if err != nil {
		return nil, err
	}
	w.redact = w.redact.forStack(have.hiddenNames())
	have.forgetAliases(prior.Aliases, want)
	have.assumed = result.Assumed
	digest := hiddenDigest(prior.Private, want, spec.SecretsVersion)
	hiddenSent := !step.hiddenChanged || strings.HasPrefix(have.added.update, digest+".")
	if hiddenSent && want.satisfiedBy(have.content) && !Broken(stack.Status) {
		return result, w.conclude(ctx, spec, result)
	}
	secrets := slices.Concat(step.secrets, result.Unconfirmed)
	ours := providerTags{owner: cmp.Or(ownerTagValue(m.Owner), have.added.owner), claim: prior.Claim, update: digest + "." + newToken()}
	if err := w.send(ctx, spec, want, have, ours, secrets); err != nil {
		return nil, w.redact.err(err)
	}
	slices.Sort(secrets)
	result.Status, result.Unconfirmed, result.Creating, result.ImportedAs = updateInProgress, slices.Compact(secrets), false, ""
	err = w.finish(ctx, spec, want, result)
	if errors.Is(err, errDisplaced) {
		return nil, err
	}
	return result, err
}
