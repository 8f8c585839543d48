package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// ErrGone means that the stack does not exist.
var ErrGone = errors.New("the stack does not exist")

// Find looks a stack up by name, by id, or by both as "name/id".
func (m Manager) Find(ctx context.Context, nameOrID string) (heat.Stack, error) {
	filters := []heat.StackFilter{{Name: nameOrID}}
	if name, id, both := strings.Cut(nameOrID, "/"); both && id != "" {
		filters = []heat.StackFilter{{Name: name, ID: id}}
	} else if uuid.Validate(nameOrID) == nil {
		filters = []heat.StackFilter{{ID: nameOrID}, {Name: nameOrID}}
	} else if CheckName(nameOrID) != nil {
		filters = nil
	}
	for _, filter := range filters {
		filter.Nested = true
		for stack, err := range m.Heat.ListStacks(ctx, filter) {
			return stack, err
		}
	}
	return heat.Stack{}, fmt.Errorf("%w: the project has none with the name or id %q", ErrGone, nameOrID)
}

// Show returns a stack with its outputs. It takes what Find takes.
func (m Manager) Show(ctx context.Context, nameOrID string) (heat.Stack, error) {
	found, err := m.Find(ctx, nameOrID)
	if err != nil {
		return found, err
	}
	stack, err := m.getWithOutputs(ctx, found.StackRef, redactor{})
	if err != nil || !stack.Status.Failed() {
		return stack, err
	}
	have, err := m.fetch(ctx, stack)
	stack.StatusReason = have.reason()
	return stack, err
}

func (m Manager) get(ctx context.Context, ref heat.StackRef) (heat.Stack, error) {
	return unlessGone(m.Heat.GetStack(ctx, ref, false))
}

// getWithOutputs keeps hidden values out of the outputs' errors.
func (m Manager) getWithOutputs(ctx context.Context, ref heat.StackRef, redact redactor) (heat.Stack, error) {
	stack, err := unlessGone(m.Heat.GetStack(ctx, ref, true))
	if err != nil || !slices.ContainsFunc(stack.Outputs, func(output heat.StackOutput) bool { return output.Error != "" }) {
		return stack, err
	}
	have, err := m.fetch(ctx, stack)
	redact = redact.forStack(have.hiddenNames())
	redact.incomplete = redact.incomplete || err != nil
	for i, output := range stack.Outputs {
		stack.Outputs[i].Error = redact.reason(output.Error)
	}
	return stack, nil
}

// unlessGone returns ErrGone for a deleted stack, which Heat goes on showing.
func unlessGone(stack heat.Stack, err error) (heat.Stack, error) {
	if openstack.IsNotFound(err) || stack.Status == deleteComplete {
		return stack, ErrGone
	}
	return stack, err
}

// remote is a stack as Heat has it. Each hidden value is replaced by the mask, even where an old Heat shows it.
type remote struct {
	content
	stack heat.Stack
	added providerTags
	// spelling has the visible values as they were given to Heat.
	spelling hot.HeldValues
	// assumed is the record's Assumed.
	assumed []string
}

// reason gives the reason for a failure, or withholds it if it could quote a hidden value.
func (r remote) reason() string {
	redact := redactor{}.forStack(r.hiddenNames())
	redact.incomplete = redact.incomplete || r.stack.Status.Action() == actionDelete // Heat no longer shows what was hidden
	return redact.reason(r.stack.StatusReason)
}

// endings finds the texts that the tool which made the stack may have stripped. This provider strips nothing.
func (r remote) endings() hot.Endings {
	if r.added.claim != "" {
		return nil
	}
	return hot.EndingsOf(r.template, r.UsedFiles())
}

func (m Manager) fetch(ctx context.Context, stack heat.Stack) (remote, error) {
	definition := Definition{Tags: stack.Tags}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { definition.Template, err = m.Heat.StackTemplate(ctx, stack.StackRef); return err })
	group.Go(func() (err error) {
		definition.Environment, err = m.Heat.StackEnvironment(ctx, stack.StackRef)
		return err
	})
	group.Go(func() (err error) { definition.Files, err = m.Heat.StackFiles(ctx, stack.StackRef); return err })
	if err := group.Wait(); err != nil {
		return remote{}, err
	}
	return newRemote(stack, definition)
}

func newRemote(stack heat.Stack, definition Definition) (remote, error) {
	c, err := parse(definition)
	for _, values := range []map[string]any{c.values, c.defaults} {
		for name := range c.hidden(values) {
			values[name] = mask
		}
	}
	return remote{content: c, stack: stack, added: providerTagsOf(stack.Tags), spelling: hot.ReadHeldValues(definition.Environment)}, err
}

// forgetAliases drops the registry entries that Heat added by itself.
func (r remote) forgetAliases(aliases []string, want content) {
	maps.DeleteFunc(r.Registry, func(key string, _ any) bool { return want.Registry[key] == nil && slices.Contains(aliases, key) })
}

// Import reads a stack for which there is no record, and changes nothing.
func (m Manager) Import(ctx context.Context, ref heat.StackRef) (Result, error) {
	stack, err := m.getWithOutputs(ctx, ref, redactor{})
	if err != nil {
		return Result{}, err
	}
	if stack.ParentID != "" {
		return Result{}, fmt.Errorf("%s is nested in the stack %s, which manages it; import that one", stack.Name, stack.ParentID)
	}
	have, err := m.fetch(ctx, stack)
	if err != nil {
		return Result{}, err
	}
	result := Result{Record: have.record()}
	result.observe(stack)
	if stack.Status.Failed() {
		result.Failure = have.reason()
	}
	return result, nil
}

func (r remote) record() Record {
	visible := func(name string) bool { return !r.declared[name].Hidden }
	environment := hot.Environment{ParameterDefaults: only(r.defaults, visible), ResourceRegistry: r.Registry, EventSinks: r.sinks}.Text()
	return Record{
		StackRef: r.stack.StackRef, Status: r.stack.Status, Claim: r.added.claim,
		Definition: Definition{Template: r.template, Files: r.UsedFiles(), Environment: environment, Parameters: only(r.values, visible), Tags: r.tags},
		Private: Private{
			Key: uuid.NewString(), Unseen: r.hiddenNames(), Hidden: r.hiddenNames(), Endings: r.endings(),
			KeepEnvironment: environment != "", ImportedAs: statusAndTime(r.stack),
		},
	}
}

// Refresh returns the record with whatever has changed in Heat. What has not changed keeps the user's spelling.
// It returns openstack.ErrClaimed if the stack has been taken over.
func (m Manager) Refresh(ctx context.Context, record Record) (Result, error) {
	stack, err := m.getWithOutputs(ctx, record.StackRef, record.redactor())
	if err != nil {
		return Result{}, err
	}
	if providerTagsOf(stack.Tags).claimedByOther(record.Claim) {
		return Result{}, openstack.ErrClaimed
	}
	result := Result{Record: record}
	if err := m.observe(ctx, &result, stack); err != nil {
		return Result{}, err
	}
	if stack.Status.Action() == actionDelete { // Heat has put an empty template in
		return result, nil
	}
	have, err := m.fetch(ctx, stack)
	if err != nil {
		return Result{}, err
	}
	result.Record, err = result.withDrift(have)
	return result, err
}

// withDrift writes each difference from Heat into the place where the user gave the value, so that the plan shows it there.
func (r Record) withDrift(have remote) (Record, error) {
	if r.Claim == "" && (r.Endings == nil || have.added == providerTags{}) { // without the provider's tags, only other tools have written to it
		r.Endings = have.endings()
	}
	_, known, err := parseFor(Spec{Definition: r.Definition}, have.content, r.Endings)
	if err != nil {
		return r, err
	}
	r.Hidden = have.hiddenNames()
	have.forgetAliases(r.Aliases, known)
	environment, _ := hot.ParseEnvironment(r.Environment)
	before := environment.Text()

	if !known.SatisfiedBy(have.Bundle) {
		if !jsonvalue.Equal(known.Template, have.Template) {
			r.Template = have.template
		}
		r.Files, environment.ResourceRegistry = driftedFiles(r.Files, have.Bundle), have.Registry
	}
	environment.EventSinks, r.Tags = have.sinks, have.tags

	// A hidden value cannot be compared, but it can be missing after somebody's full update.
	wasReset := func(given, kept map[string]any) []string {
		return names(only(have.hidden(given), func(name string) bool { return kept[name] == nil }))
	}
	for _, name := range slices.Concat(known.changedDefaults(have.content), wasReset(known.defaults, have.defaults)) {
		setOrDelete(environment.ParameterDefaults, name, have.defaults[name])
	}
	r.Parameters = only(r.Parameters, func(string) bool { return true })
	for _, name := range slices.Concat(known.changedValues(have.content), wasReset(known.values, have.values)) {
		if slices.Contains(r.Secrets, name) && known.values[name] == nil {
			continue // somebody's template no longer hides it, but it must stay out of state
		}
		value := have.values[name]
		if value == nil || r.Parameters[name] == nil && environment.Parameters[name] != nil {
			setOrDelete(environment.Parameters, name, value)
			value = nil
		}
		setOrDelete(r.Parameters, name, value)
	}
	isHeld := func(name string) bool { return have.values[name] != nil || have.defaults[name] != nil }
	r.Unseen = slices.DeleteFunc(slices.Clone(r.Unseen), func(name string) bool { return !isHeld(name) })
	if slices.ContainsFunc(r.Secrets, func(name string) bool { return have.own[name].Hidden && !isHeld(name) }) {
		r.SecretsVersion = ""
	}
	if after := environment.Text(); after != before {
		r.Environment = after
	}
	return r, nil
}

func driftedFiles(known map[string]string, have hot.Bundle) map[string]string {
	files := have.UsedFiles()
	for name, text := range known {
		if theirs, exists := have.Files[name]; exists && hot.SameFile(text, theirs) {
			files[name] = text
		} else if exists {
			files[name] = theirs
		}
	}
	return files
}

func setOrDelete(values map[string]any, name string, value any) {
	if value == nil {
		delete(values, name)
	} else {
		values[name] = value
	}
}
