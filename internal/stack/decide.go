package stack

import (
	"fmt"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

// Step is what it takes to bring a recorded stack to a Spec. With no field set, only the record changes.
type Step struct {
	Send  bool // Heat gets an update
	Await bool // an action is in progress, and its end is wanted
	// Trusted names the hidden values that are recorded without being sent, as the stack had them at import.
	Trusted []string

	hiddenChanged bool
	secrets       []string // the secrets to send
}

// NeedsReplacing reports whether a stack is beyond updating, whatever is asked of it.
func (r Record) NeedsReplacing() bool {
	return r.ImportedAs == "" && (r.Status.Action() == actionDelete || r.Creating && Broken(r.Status) && mayBeOfCreate(r.Status))
}

// Decide works out what an apply has to do. It uses no cloud, so that a plan and its apply agree.
func Decide(prior Record, spec Spec) (Step, error) {
	have, err := parse(prior.Definition)
	if err != nil {
		return Step{}, err
	}
	_, want, err := parseFor(spec, have, prior.Endings)
	if err != nil {
		return Step{}, err
	}
	step := Step{Await: spec.Wait && prior.Status.InProgress()}
	for _, name := range want.changedHidden(have) {
		if slices.Contains(prior.Unseen, name) {
			step.Trusted = append(step.Trusted, name)
		} else {
			step.hiddenChanged = true
		}
	}
	if spec.SecretsVersion != prior.SecretsVersion {
		for _, name := range names(want.natural(spec.Secrets)) {
			if prior.SecretsVersion == "" && slices.Contains(prior.Unseen, name) {
				step.Trusted = append(step.Trusted, name)
			} else {
				step.secrets, step.hiddenChanged = append(step.secrets, name), true
			}
		}
	}
	step.Send = step.hiddenChanged || !want.satisfiedBy(have) || Broken(prior.Status) && prior.ImportedAs == ""
	if step.Send && prior.Status.Action() == actionSuspend {
		return step, &SuspendedError{Name: prior.Name, Status: prior.Status}
	}
	return step, nil
}

// SuspendedError is a change to a suspended stack, which Heat refuses.
type SuspendedError struct {
	Name   string
	Status heat.StackStatus
}

func (e *SuspendedError) Error() string {
	return fmt.Sprintf("the stack is %s, and Heat does not update a suspended stack; run `openstack stack resume %s` first", e.Status, e.Name)
}

// assumedAfter returns what Assumed is once the stack has been brought to spec.
func (r Record) assumedAfter(spec Spec) []string {
	// What cannot be read gives no value, and Decide reports it.
	have, _ := parse(r.Definition)
	want, _ := parseSpec(spec)
	changed := want.changedHidden(have)
	return slices.DeleteFunc(want.hiddenNames(), func(name string) bool {
		isFirst := slices.Contains(r.Unseen, name)
		isUnchanged := slices.Contains(r.Assumed, name) && !slices.Contains(changed, name)
		return !isFirst && !isUnchanged
	})
}

// Recording returns the record of a stack that now has what spec asks for.
func (r Record) Recording(spec Spec) Record {
	r.Serial++
	r.Assumed = r.assumedAfter(spec)
	if r.SecretsVersion != spec.SecretsVersion {
		r.Secrets = names(only(spec.Secrets, func(name string) bool { return spec.Secrets[name] != nil }))
	}
	r.Definition, r.SecretsVersion = spec.Definition, spec.SecretsVersion
	if want, err := parseSpec(spec); err == nil {
		r.Hidden = slices.Concat(r.Hidden, r.Secrets, want.hiddenNames())
		slices.Sort(r.Hidden)
		r.Hidden = slices.Compact(r.Hidden)
		r.Unseen = slices.DeleteFunc(slices.Clone(r.Unseen), func(name string) bool {
			return want.values[name] != nil || want.defaults[name] != nil || slices.Contains(r.Secrets, name)
		})
	}
	return r
}
