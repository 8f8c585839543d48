package deployment

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	defaultRunTimeout = 30 * time.Minute
	longestRunTimeout = 30 * 24 * time.Hour

	onFailureFail     = "fail"
	onFailureRollBack = "rollback"

	onDeleteFail     = "fail"
	onDeleteContinue = "continue"
)

var (
	defaultActions     = []string{wire.ActionCreate, wire.ActionUpdate}
	inputValuesContent = tf.ByContent{Meaning: tf.ObjectMeaning}
	triggersContent    = tf.ByContent{Meaning: func(value any) (any, error) { return triggersMeaning(value), nil }}
)

// runArguments are the arguments that a deployment and a deployment group share.
type runArguments struct {
	Name            types.String   `tfsdk:"name"`
	ConfigID        types.String   `tfsdk:"config_id"`
	Script          types.String   `tfsdk:"script"`
	InputValues     types.Dynamic  `tfsdk:"input_values"`
	Actions         types.Set      `tfsdk:"actions"`
	Triggers        types.Dynamic  `tfsdk:"triggers"`
	Wait            types.Bool     `tfsdk:"wait"`
	OnFailure       types.String   `tfsdk:"on_failure"`
	OnDeleteFailure types.String   `tfsdk:"on_delete_failure"`
	Secrets         types.Dynamic  `tfsdk:"secret_inputs_wo"`
	SecretsFrom     types.Map      `tfsdk:"secret_inputs_from"`
	SecretsVersion  types.String   `tfsdk:"secret_inputs_wo_version"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`
	tf.Extras
}

func runTimeout(ctx context.Context, read tf.TimeoutReader, diags *diag.Diagnostics) time.Duration {
	limit, problems := read(ctx, defaultRunTimeout)
	diags.Append(problems...)
	return limit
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
func (a runArguments) spec(diags *diag.Diagnostics) deployment.Spec {
	spec := deployment.Spec{
		Arguments: deployment.Arguments{Name: a.Name.ValueString(), ConfigID: a.ConfigID.ValueString(), Actions: a.actions()},
		Wait:      a.Wait.ValueBool(),
		RollBack:  a.OnFailure.ValueString() == onFailureRollBack,
	}
	spec.InputValues = tf.InputValues(diags, "input_values", a.InputValues)
	spec.Secrets = tf.InputValues(diags, "secret_inputs_wo", a.Secrets)
	a.addSecretsFrom(&spec, diags)
	triggers, err := tf.GoValue(a.Triggers)
	spec.Triggers = triggersMeaning(triggers)
	if !errors.Is(err, tf.ErrUnknown) {
		tf.Invalid(diags, path.Root("triggers"), err)
	}
	spec.SecretsVersion = a.SecretsVersion.ValueString()
	return spec
}

func (a runArguments) actions() []string {
	actions := tf.Strings(a.Actions)
	slices.Sort(actions)
	return actions
}

func (a runArguments) mayWait() bool { return a.Wait.IsUnknown() || a.Wait.ValueBool() }

// needsWait refuses an argument that acts on a run's result, unless the apply waits for that.
func (a runArguments) needsWait(diags *diag.Diagnostics, argument string) {
	if !a.Wait.IsNull() && !a.mayWait() {
		tf.Invalid(diags, path.Root(argument), errors.New("cannot go with wait = false, as it depends on how each run ends"))
	}
}

func (a runArguments) despiteDeleteFailure() bool {
	return a.OnDeleteFailure.ValueString() == onDeleteContinue
}

// hasUnknownContent reports whether a plan lacks part of what goes into the digest, beside the input values.
func (a runArguments) hasUnknownContent(content plannedContent) bool {
	return !content.known || !tf.IsWhollyKnown(a.Triggers, a.SecretsVersion)
}

// refresh takes in what Heat has, and fills in the defaults that an import lacks.
func (a *runArguments) refresh(from deployment.Arguments) {
	a.Name, a.ConfigID = types.StringValue(from.Name), tf.OptionalString(from.ConfigID)
	a.InputValues = tf.Refreshed(inputValuesContent, a.InputValues, tf.OptionalObject(from.InputValues))
	a.Triggers = tf.Refreshed(triggersContent, a.Triggers, tf.DynamicValue(from.Triggers))
	a.Actions = actionSet(from.Actions)
	a.SecretsVersion = tf.OptionalString(from.SecretsVersion)
	if a.Wait.IsNull() {
		a.Wait, a.OnDeleteFailure = types.BoolValue(true), types.StringValue(onDeleteFail)
	}
}

func actionSet(actions []string) types.Set {
	if actions == nil {
		actions = defaultActions
	}
	return tf.StringSetValue(actions)
}
