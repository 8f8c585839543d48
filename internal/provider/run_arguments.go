package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	defaultRunTimeout = 30 * time.Minute
	longestRunTimeout = 30 * 24 * time.Hour

	onDeleteFail     = "fail"
	onDeleteContinue = "continue"
)

var (
	defaultActions     = []string{wire.ActionCreate, wire.ActionUpdate}
	inputValuesContent = byContent{meaning: objectMeaning}
	triggersContent    = byContent{meaning: func(value any) (any, error) { return triggersMeaning(value), nil }}
)

// runArguments are the arguments that a deployment and a deployment group share.
type runArguments struct {
	Name            types.String   `tfsdk:"name"`
	ConfigID        types.String   `tfsdk:"config_id"`
	InputValues     types.Dynamic  `tfsdk:"input_values"`
	Actions         types.Set      `tfsdk:"actions"`
	Triggers        types.Dynamic  `tfsdk:"triggers"`
	Wait            types.Bool     `tfsdk:"wait"`
	OnDeleteFailure types.String   `tfsdk:"on_delete_failure"`
	Secrets         types.Dynamic  `tfsdk:"secret_inputs_wo"`
	SecretsVersion  types.String   `tfsdk:"secret_inputs_wo_version"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`
}

// triggersMeaning makes {} and [] the same as none.
func triggersMeaning(value any) any {
	if jsonvalue.Equal(value, map[string]any{}) || jsonvalue.Equal(value, []any{}) {
		return nil
	}
	return value
}

// spec converts what is known of the arguments, and reports each one that is wrong. Secrets are only ever in the
// configuration, so the caller copies them from there first.
func (a runArguments) spec(diags *diag.Diagnostics) deploy.Spec {
	spec := deploy.Spec{
		Arguments: deploy.Arguments{Name: a.Name.ValueString(), ConfigID: a.ConfigID.ValueString(), Actions: a.actions()},
		Wait:      a.Wait.ValueBool(),
	}
	spec.InputValues, spec.Secrets = knownValues(diags, "input_values", a.InputValues), knownValues(diags, "secret_inputs_wo", a.Secrets)
	triggers, err := goValue(a.Triggers)
	if spec.Triggers = triggersMeaning(triggers); !errors.Is(err, errUnknown) {
		invalid(diags, path.Root("triggers"), err)
	}
	spec.SecretsVersion = a.SecretsVersion.ValueString()
	return spec
}

func (a runArguments) actions() []string {
	var actions []string
	for _, element := range a.Actions.Elements() {
		if action, ok := element.(types.String); ok {
			actions = append(actions, action.ValueString())
		}
	}
	slices.Sort(actions)
	return actions
}

// knownValues returns an object's entries. One that is not known yet is there, as nil.
func knownValues(diags *diag.Diagnostics, argument string, value attr.Value) map[string]any {
	parts, err := knownParts(value)
	if invalid(diags, path.Root(argument), err) {
		return nil
	}
	entries, err := objectEntries(parts)
	invalid(diags, path.Root(argument), err)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		if err := deploy.CheckValueName(name); err != nil {
			invalid(diags, path.Root(argument), fmt.Errorf("has the entry %q, but %w", name, err))
		}
		if hasUnknownPart(entries[name]) {
			entries[name] = nil
		}
	}
	return entries
}

// validate makes the checks that need no cloud, on the configuration.
func (a runArguments) validate(diags *diag.Diagnostics) {
	spec := a.spec(diags)
	for name, value := range a.Timeouts.Attributes() {
		if text, ok := value.(types.String); ok && isSet(text) && (duration(text) < time.Second || duration(text) > longestRunTimeout) {
			invalid(diags, path.Root("timeouts").AtName(name), errors.New("must be from 1s to 720h"))
		}
	}
	if len(spec.Secrets) == 0 {
		return
	}
	at := path.Root("secret_inputs_wo")
	for _, name := range slices.Sorted(maps.Keys(spec.Secrets)) {
		if _, twice := spec.InputValues[name]; twice {
			invalid(diags, at, fmt.Errorf("and input_values both give the input %q", name))
		}
	}
	if a.SecretsVersion.IsNull() {
		invalid(diags, at, errors.New("needs secret_inputs_wo_version, as Terraform keeps nothing else by which to see that a secret has changed"))
	}
	if slices.Contains(spec.Actions, wire.ActionDelete) {
		diags.AddAttributeError(at, "Invalid secret_inputs_wo", sentenceEnd(deploy.ErrSecretsWithDelete.Error()))
	}
	if isSet(a.Wait) && !a.Wait.ValueBool() {
		invalid(diags, at, errors.New("cannot go with wait = false: secrets are sealed once the machine has reported its key, and Terraform no longer has them after the apply"))
	}
}

// checkRun checks the configuration's values against its software config, if that exists yet.
// Otherwise Terraform plans again in the apply, and the check is made then, before anything is sent.
func (s *services) checkRun(ctx context.Context, config runArguments, diags *diag.Diagnostics) {
	spec := config.spec(diags)
	if s == nil || !isSet(config.ConfigID) || diags.HasError() {
		return
	}
	warnings, err := s.deployer.Check(ctx, spec)
	if wrong, ok := errors.AsType[*deploy.InputError](err); ok {
		argument := "input_values"
		if _, secret := spec.Secrets[wrong.Name]; secret {
			argument = "secret_inputs_wo"
		}
		diags.AddAttributeError(path.Root(argument), "Invalid "+argument, sentenceEnd(err.Error()))
	} else if !errors.Is(err, openstack.ErrSettingsUnknown) {
		failed(diags, "Cannot deploy the software config", err)
	}
	for _, warning := range warnings {
		diags.AddAttributeWarning(path.Root("input_values"), "An input may be misspelt", warning)
	}
}

// checkRename only warns of a name that is taken, since the same apply may free it, as when two names are swapped.
func (s *services) checkRename(ctx context.Context, old, planned types.String, serverIDs []string, diags *diag.Diagnostics) {
	if s == nil || !isSet(old) || !isSet(planned) || planned.Equal(old) {
		return
	}
	ids, err := s.deployer.Namesakes(ctx, planned.ValueString(), serverIDs)
	if errors.Is(err, openstack.ErrSettingsUnknown) || failed(diags, "Cannot check the new name", err) || len(ids) == 0 {
		return
	}
	diags.AddAttributeWarning(path.Root("name"), "The new name is taken", fmt.Sprintf(
		"Deployment %s is already named %s on the same server. Unless this apply renames or destroys it, choose another name: "+
			"a later create could not tell the two apart.", ids[0], planned))
}

// mayRun reports whether the arguments differ from the state's in anything that the digest covers.
func (a runArguments) mayRun(state runArguments) bool {
	return !a.ConfigID.Equal(state.ConfigID) || !inputValuesContent.same(a.InputValues, state.InputValues) || a.acceptsNewKey(state)
}

// acceptsNewKey reports whether the user has changed what releases a pinned key.
func (a runArguments) acceptsNewKey(state runArguments) bool {
	return !a.SecretsVersion.Equal(state.SecretsVersion) || !triggersContent.same(a.Triggers, state.Triggers)
}

// tripsGuard reports whether a replace_on_change input has another value than in state, or may have.
func (a runArguments) tripsGuard(state runArguments, guards map[string]deploy.Guard) bool {
	planned, _ := knownParts(a.InputValues)
	stored, _ := knownParts(state.InputValues)
	updated, _ := objectEntries(planned)
	old, _ := objectEntries(stored)
	for name, guard := range guards {
		if planned == (unknownPart{}) || hasUnknownPart(updated[name]) || guard.Differs(old[name], updated[name]) {
			return true
		}
	}
	return false
}

// refresh takes in what Heat has, and fills in the defaults that an import lacks.
func (a *runArguments) refresh(from deploy.Arguments) {
	a.Name, a.ConfigID = types.StringValue(from.Name), optionalString(from.ConfigID)
	a.InputValues = refreshed(inputValuesContent, a.InputValues, optionalObject(from.InputValues))
	a.Triggers = refreshed(triggersContent, a.Triggers, dynamicValue(from.Triggers))
	a.Actions = actionSet(from.Actions)
	a.SecretsVersion = optionalString(from.SecretsVersion)
	if a.Wait.IsNull() {
		a.Wait, a.OnDeleteFailure = types.BoolValue(true), types.StringValue(onDeleteFail)
	}
}

func actionSet(actions []string) types.Set {
	if actions == nil {
		actions = defaultActions
	}
	set, _ := types.SetValueFrom(context.Background(), types.StringType, actions)
	return set
}

// withTimeout limits ctx by one of the timeouts block's values, such as model.Timeouts.Create.
func withTimeout(ctx context.Context, read func(context.Context, time.Duration) (time.Duration, diag.Diagnostics), diags *diag.Diagnostics) (context.Context, context.CancelFunc) {
	limit, problems := read(ctx, defaultRunTimeout)
	diags.Append(problems...)
	return context.WithTimeout(ctx, limit)
}
