package deployment

import (
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Current is a deployment as it was last stored, in Heat or in Terraform's state.
type Current struct {
	Arguments
	Guards map[string]softwareconfig.Guard
	// Digest is that of its content, triggers and secrets version. Terraform's state does not have it.
	Digest string
}

// Desired is a deployment as the configuration has it.
type Desired struct {
	Arguments
	// Content is the config with its values, if the caller has read that.
	Content *softwareconfig.Content
	Unknown Unknown
}

// Unknown names the arguments that a plan does not know yet. Their values in Arguments are not looked at.
type Unknown struct {
	ServerID, InstanceID bool
	// Content is any part of the config, the script, the files, the triggers or the secrets version.
	Content bool
	// AllInputs is input_values as a whole, and Inputs are single values in it.
	AllInputs bool
	Inputs    []string
}

// Difference is how the configuration differs from a deployment.
type Difference struct {
	// Changed means that the digest differs, or may.
	Changed bool
	// OtherServer and OtherInstance mean that the id names another machine, or may.
	OtherServer, OtherInstance bool
	// Readdressed means that instance_id differs, if only by being added or removed.
	Readdressed bool
	// OtherGuard means that a replace_on_change input has another value, and UnknownGuard that one is not known yet.
	OtherGuard, UnknownGuard bool
	// OtherActions means that actions differs.
	OtherActions bool
	// ReleasesKey means that the user has changed what unpins the machine's key: triggers, the secrets version or instance_id.
	ReleasesKey bool
	// Edited means that some argument differs from what is stored, even one that runs nothing.
	Edited bool
}

// Moved reports whether the deployment has to be destroyed and made anew.
func (d Difference) Moved() bool { return d.OtherServer || d.OtherInstance || d.OtherGuard }

// Wanted returns the difference as Decide takes it. actions are those that run the config.
func (d Difference) Wanted(actions []string, wait bool) Wanted {
	return Wanted{Changed: d.Changed, Moved: d.Moved(), Readdressed: d.Readdressed, Actions: actions, Wait: wait}
}

// Diff is the one definition of a change. With the content it compares digests. Without it, as in a plan or a refresh,
// it compares the arguments that go into the digest, and so may see a change where the apply then finds none.
func Diff(has Current, wants Desired) Difference {
	unknown := wants.Unknown
	otherContent := unknown.Content || unknown.AllInputs || len(unknown.Inputs) > 0 || !sameContent(has.Arguments, wants.Arguments)
	otherInstanceID := unknown.InstanceID || !strings.EqualFold(has.InstanceID, wants.InstanceID)

	diff := Difference{Changed: otherContent}
	if wants.Content != nil {
		diff.Changed = !wants.Content.HasDigest(has.Digest, wants.Triggers, wants.SecretsVersion)
	}
	diff.OtherServer = unknown.ServerID || !strings.EqualFold(has.ServerID, wants.ServerID)
	diff.OtherActions = !jsonvalue.Equal(has.Actions, wants.Actions)
	diff.ReleasesKey = otherInstanceID || has.SecretsVersion != wants.SecretsVersion || !jsonvalue.Equal(has.Triggers, wants.Triggers)
	diff.Edited = otherContent || otherInstanceID || diff.OtherServer || !sameLabels(has.Arguments, wants.Arguments)

	// Another tool's deployment has recorded no instance_id and no input values to compare with.
	if has.ConfigID == "" && has.InlineDigest == "" {
		return diff
	}
	namesInstance := unknown.InstanceID || wants.InstanceID != ""
	diff.Readdressed = otherInstanceID
	diff.OtherInstance = otherInstanceID && has.InstanceID != "" && namesInstance
	otherGuards, unknownGuards := compareGuards(has, wants)
	diff.OtherGuard = len(otherGuards) > 0
	diff.UnknownGuard = len(unknownGuards) > 0
	return diff
}

// compareGuards names the replace_on_change inputs that have another value, and those whose value is not known yet.
func compareGuards(has Current, wants Desired) (other, unknown []string) {
	for _, name := range slices.Sorted(maps.Keys(has.Guards)) {
		if wants.Unknown.AllInputs || slices.Contains(wants.Unknown.Inputs, name) {
			unknown = append(unknown, name)
		} else if has.Guards[name].Differs(has.InputValues[name], wants.InputValues[name]) {
			other = append(other, name)
		}
	}
	return other, unknown
}

// Refreshed is what a plan has of a deployment: its arguments in state, and what the latest refresh found.
// Its Status is empty if there is no deployment yet.
type Refreshed struct {
	Current
	Status string
	Due    Due
	// Drifted means that the machine has changed, whether or not that makes a run due.
	Drifted bool
	// Behind means that an apply has work left, although the arguments in state do not show it.
	Behind bool
}

// Forecast is what a plan expects of the apply.
type Forecast struct {
	Difference
	// MayRun means that the results in state may not last.
	MayRun bool
	// MayReplace means that DELETE and CREATE run, unless what is unknown turns out the same.
	// Guards names the replace_on_change inputs that are a cause of that.
	MayReplace bool
	Guards     []string
	// Due is the refresh's reason for an apply, if that still holds with the new arguments.
	Due Due
	// KeepsDrift means that the machine has changed, and that the apply does nothing about it.
	KeepsDrift bool
}

// Foresee is Diff and Decide for a plan, which reads neither Heat nor the machine.
func Foresee(has Refreshed, wants Desired, wait bool) Forecast {
	diff := Diff(has.Current, wants)
	// A plan cannot read a component config's actions, so it assumes the usual ones. The refresh has left out of
	// Due the drift that the real ones would not repair.
	wanted := diff.Wanted([]string{wire.ActionCreate, wire.ActionUpdate}, wait)
	wanted.Moved = wanted.Moved || diff.UnknownGuard
	// Only the apply can tell whether other actions repair the drift, and whether an added instance_id names a new machine.
	reconsidersDrift := has.Drifted && diff.OtherActions
	if has.Behind || reconsidersDrift || diff.Readdressed {
		wanted.Changed = true
	}
	step := Decide(FromState(has.Status, has.Due), wanted)

	forecast := Forecast{Difference: diff, MayRun: step.Kind != Nothing, MayReplace: step.Kind == Replace}
	forecast.KeepsDrift = has.Drifted && !forecast.MayRun
	if diff.OtherGuard || diff.UnknownGuard {
		other, unknown := compareGuards(has.Current, wants)
		forecast.Guards = slices.Concat(other, unknown)
	}
	if !forecast.MayReplace && !reconsidersDrift {
		forecast.Due = has.Due
	}
	return forecast
}

// sameContent compares the arguments that go into the digest.
func sameContent(a, b Arguments) bool {
	sameSource := a.ConfigID == b.ConfigID && a.InlineDigest == b.InlineDigest
	sameValues := jsonvalue.Equal(withoutNulls(a.InputValues), withoutNulls(b.InputValues))
	return sameSource && sameValues && a.SecretsVersion == b.SecretsVersion && jsonvalue.Equal(a.Triggers, b.Triggers)
}

// sameLabels compares the arguments that never start a run.
func sameLabels(a, b Arguments) bool {
	return a.Name == b.Name && jsonvalue.Equal(a.Actions, b.Actions) && jsonvalue.Equal(a.Group, b.Group)
}

// withoutNulls drops the values that stand for an input's default, which are not stored.
func withoutNulls(values map[string]any) map[string]any {
	given := map[string]any{}
	for name, value := range values {
		if value != nil {
			given[name] = value
		}
	}
	return given
}
