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

// mostRounds bounds how often an action starts again after another one got in first.
const mostRounds = 5

// errOvertaken is possible because Heat accepts, and then silently drops, an action that loses a race.
var errOvertaken = errors.New("other actions on the stack kept getting in first")

// Create makes the stack, or takes over the one with the same name and owner.
// Whenever the result is not nil the stack exists and must be recorded, even with an error.
func (m Manager) Create(ctx context.Context, spec Spec) (*Result, error) {
	want, err := parseSpec(spec)
	if err != nil {
		return nil, err
	}
	w := m.watch(heat.StackRef{Name: spec.Name}, newRedactor(want, spec.Secrets))
	record := Record{Claim: m.Claims.New(), Memory: Memory{Key: uuid.NewString()}}.Recording(spec)
	unlock, err := m.Names.Lock(ctx, spec.Name)
	if err != nil {
		return nil, err
	}
	for range mostRounds {
		if record.Status, err = w.start(ctx, spec, want, record); !errors.Is(err, ErrGone) && !openstack.HasType(err, "StackExists") {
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
	result.Creating = result.Creating && (err == nil || errors.Is(err, context.Canceled)) // after an error, tainting decides
	return result, err
}

// start gets the create or the take-over under way, and returns the status that it gives the stack.
func (w *watcher) start(ctx context.Context, spec Spec, want content, record Record) (heat.StackStatus, error) {
	ours := marks{claim: record.Claim, owner: ownerMark(w.Owner)}
	graceful, cancel := openstack.Grace(ctx)
	defer cancel()
	existing, err := w.Find(graceful, spec.Name)
	if errors.Is(err, ErrGone) {
		return createInProgress, w.post(ctx, spec, want, ours)
	} else if err != nil {
		return "", err
	}
	w.ref = existing.StackRef
	theirs := marksOf(existing.Tags)
	isOwned := w.Claims.MayTakeOver(ours.owner, theirs.owner, theirs.claim) && existing.Name == spec.Name
	isLeaving := existing.Status.Action() == actionDelete && existing.Status.InProgress()
	switch {
	case existing.Status == deleteComplete:
		return "", w.awaitName(ctx)
	case theirs.claim == ours.claim: // an earlier round's request landed late
		return existing.Status, nil
	case !isOwned && !isLeaving:
		return "", &openstack.ExistsError{Kind: "stack", Name: existing.Name, ID: existing.ID, Owner: theirs.owner}
	}
	if existing, err = w.idle(ctx); err != nil {
		return "", err
	}
	if !isOwned {
		return "", &openstack.ExistsError{Kind: "stack", Name: existing.Name, ID: existing.ID, Owner: theirs.owner}
	}
	if existing.Status.Action() == actionDelete { // Heat cannot update what it failed to delete
		return "", w.delete(ctx, theirs.claim)
	}
	have, err := w.fetch(ctx, existing)
	if err != nil {
		return "", err
	}
	ours.update = hiddenDigest(record.Memory, want, spec.SecretsVersion) + "." + newToken()
	return updateInProgress, w.send(ctx, spec, want, have, ours, record.Secrets)
}

func (w *watcher) post(ctx context.Context, spec Spec, want content, ours marks) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	request := fullRequest(spec, want, ours)
	request.Name = spec.Name
	var found heat.Stack
	var id string
	landed := func(ctx context.Context) (_ bool, err error) {
		if found, err = w.Find(ctx, spec.Name); errors.Is(err, ErrGone) {
			return false, nil
		}
		return marksOf(found.Tags).claim == ours.claim, err
	}
	err := gracefully(ctx, landed, func(ctx context.Context) (err error) {
		id, err = w.Heat.CreateStack(ctx, request, landed)
		return err
	})
	w.ref = heat.StackRef{Name: spec.Name, ID: cmp.Or(id, found.ID)}
	return err
}

// gracefully lets a write outlive Ctrl-C or a timeout. If Heat is too slow even for that, it takes a last look.
func gracefully(ctx context.Context, landed heat.Landed, write func(context.Context) error) error {
	graceful, cancel := openstack.Grace(ctx)
	defer cancel()
	if err := write(graceful); err == nil || graceful.Err() == nil {
		return err
	}
	last, cancel := openstack.Grace(ctx)
	defer cancel()
	if took, _ := landed(last); took {
		return nil
	}
	return fmt.Errorf("gave up waiting for Heat's reply: %w", openstack.ErrOutcomeUnknown)
}

// send makes an update once, even if a reply is lost.
func (w *watcher) send(ctx context.Context, spec Spec, want content, have held, ours marks, secrets []string) error {
	request, err := updateRequest(spec, want, have, ours, secrets)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return err
	}
	landed := func(graceful context.Context) (bool, error) {
		stack, err := w.get(graceful, w.ref)
		if err == nil && marksOf(stack.Tags).update != ours.update && stack.Status.InProgress() {
			// Heat stores the status before the tags, so this may be our update. If not, it must not be superseded.
			stack, err = w.settle(ctx, stack)
		}
		return marksOf(stack.Tags).update == ours.update, err
	}
	for range mostRounds {
		err := gracefully(ctx, landed, func(ctx context.Context) error { return w.Heat.UpdateStack(ctx, w.ref, request, landed) })
		if err != nil {
			return err
		}
		// Only an update that left no trace is sent again. The legacy engine stores tags late, and rolls them back.
		stack, err := w.get(ctx, w.ref)
		if err != nil || marksOf(stack.Tags).update == ours.update || statusAndTime(stack) != statusAndTime(have.stack) {
			return nil
		}
	}
	return errOvertaken
}

// finish follows an action that Heat has accepted, as far as spec asks.
func (w *watcher) finish(ctx context.Context, spec Spec, want content, result *Result) error {
	// The stack's registry can only have more than was sent if Heat added it.
	if text, err := w.Heat.StackEnvironment(ctx, w.ref); err == nil {
		environment, _ := hot.ParseEnvironment(text)
		result.Aliases = names(only(environment.ResourceRegistry, func(key string) bool { return want.Registry[key] == nil && strings.Contains(key, "::") }))
	}
	if spec.Wait {
		stack, err := w.settle(ctx, heat.Stack{Status: result.Status})
		if result.Status = stack.Status; err != nil {
			return err
		}
	}
	return w.conclude(ctx, result)
}

// conclude reads the outputs, and reports a failure.
func (w *watcher) conclude(ctx context.Context, result *Result) error {
	var stack heat.Stack
	err := openstack.Wait(ctx, func(ctx context.Context) (_ bool, err error) {
		stack, err = w.getWithOutputs(ctx, w.ref, w.redact)
		return true, err
	})
	if err != nil {
		return err
	}
	result.observe(stack)
	if Broken(stack.Status) && result.ImportedAs == "" || stack.Status.Action() == actionDelete {
		return w.failure(ctx, stack)
	}
	return nil
}

// Update waits for any action in progress, and then sends what Heat still lacks, if anything.
// A nil result means that nothing was changed. Any other must be recorded, even with an error.
func (m Manager) Update(ctx context.Context, prior Record, spec Spec) (*Result, error) {
	step, err := Decide(prior, spec)
	if err != nil {
		return nil, err
	}
	want, _ := parseSpec(spec)
	w := m.watch(prior.StackRef, newRedactor(want, spec.Secrets))
	result := &Result{Record: prior.Recording(spec)}
	if !step.Send {
		if spec.Wait {
			if _, err := w.idle(ctx); err != nil {
				return result, err
			}
		}
		return result, w.conclude(ctx, result)
	}

	stack, err := w.idle(ctx)
	if err != nil {
		return nil, err
	}
	if marksOf(stack.Tags).isAnothers(prior.Claim) {
		return nil, openstack.ErrClaimed
	}
	result.observe(stack)
	have, err := w.fetch(ctx, stack)
	if err != nil {
		return nil, err
	}
	have.forgetAliases(prior.Aliases, want)
	digest := hiddenDigest(prior.Memory, want, spec.SecretsVersion)
	hiddenSent := !step.hiddenChanged || strings.HasPrefix(have.marks.update, digest+".")
	if hiddenSent && want.satisfiedBy(have.content) && !Broken(stack.Status) {
		return result, w.conclude(ctx, result)
	}
	secrets := slices.Concat(step.secrets, result.Unconfirmed)
	ours := marks{owner: cmp.Or(ownerMark(m.Owner), have.marks.owner), claim: prior.Claim, update: digest + "." + newToken()}
	if err := w.send(ctx, spec, want, have, ours, secrets); err != nil {
		return nil, w.redact.err(err)
	}
	slices.Sort(secrets)
	result.Status, result.Unconfirmed, result.Creating, result.ImportedAs = updateInProgress, slices.Compact(secrets), false, ""
	return result, w.finish(ctx, spec, want, result)
}
