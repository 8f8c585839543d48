package deployment

import (
	"slices"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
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
	diff.Edited = otherContent || otherInstanceID || diff.OtherServer || !sameLabels(has.Arguments, wants.Arguments)

	// Another tool's deployment has recorded no instance_id and no input values to compare with.
	if has.ConfigID == "" && has.InlineDigest == "" {
		return diff
	}
	namesInstance := unknown.InstanceID || wants.InstanceID != ""
	diff.Readdressed = otherInstanceID
	diff.OtherInstance = otherInstanceID && has.InstanceID != "" && namesInstance
	for name, guard := range has.Guards {
		if unknown.AllInputs || slices.Contains(unknown.Inputs, name) {
			diff.UnknownGuard = true
		} else if guard.Differs(has.InputValues[name], wants.InputValues[name]) {
			diff.OtherGuard = true
		}
	}
	return diff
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
