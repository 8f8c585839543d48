package deployment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
)

// runResource is embedded in the resources that run a software config.
type runResource struct{ tf.ResourceBase }

func (*runResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}

// enter signs in and checks the scope, unless the request could not be read.
func (r *runResource) enter(ctx context.Context, scope *tf.Scope, diags *diag.Diagnostics) {
	if !diags.HasError() {
		r.EnterScope(ctx, scope, diags)
	}
}

// validate makes the checks that need no cloud, on the configuration.
func (a runArguments) validate(diags *diag.Diagnostics) {
	a.validateContent(diags)
	spec := a.spec(diags)
	for name, value := range a.Timeouts.Attributes() {
		text, _ := value.(types.String)
		limit := tf.Duration(text)
		if tf.IsSet(text) && (limit < time.Second || limit > longestRunTimeout) {
			tf.Invalid(diags, path.Root("timeouts").AtName(name), errors.New("must be from 1s to 720h"))
		}
	}
	if spec.RollBack {
		a.needsWait(diags, "on_failure")
	}
	if len(spec.Secrets) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Secrets)) {
		if _, twice := spec.InputValues[name]; twice {
			tf.Invalid(diags, secretPath(spec, name), fmt.Errorf("and input_values both give the input %q", name))
		}
	}
	at := secretPath(spec, slices.Min(slices.Collect(maps.Keys(spec.Secrets))))
	if a.SecretsVersion.IsNull() {
		tf.Invalid(diags, at, errors.New("needs secret_inputs_wo_version, as Terraform keeps nothing else by which to see that a secret has changed"))
	}
	if tf.IsSet(a.Wait) && !a.Wait.ValueBool() {
		tf.Invalid(diags, at, errors.New("cannot go with wait = false: secrets are sealed once the machine has reported its key, and Terraform no longer has them after the apply"))
	}
}

// serverValues are the input values that a server gets, as far as a plan knows them.
type serverValues struct {
	spec       deployment.Spec
	namesKnown bool
	// label is that of a group's server, if they are its own.
	label string
}

// canCheck reports whether a plan can read the content, and has found nothing wrong so far.
func (r *runResource) canCheck(config runArguments, diags *diag.Diagnostics) bool {
	return r.Services != nil && !config.ConfigID.IsUnknown() && !diags.HasError()
}

// checkValues reports what would stop a run with these values.
func (r *runResource) checkValues(ctx context.Context, config runArguments, content plannedContent, values serverValues, diags *diag.Diagnostics) {
	if !r.canCheck(config, diags) {
		return
	}
	spec := values.spec
	spec.Inline = content.inline
	warnings, err := r.Deployer.Check(ctx, spec)
	if err == nil && len(content.inputFiles) > 0 {
		err = deployment.CheckInputFiles(content.inputFiles, spec, nil)
	}
	mayYetHaveValue := !values.namesKnown || tf.Underlying(config.Secrets).IsUnknown() || config.SecretsFrom.IsUnknown()
	if errors.Is(err, deployment.ErrNoValue) && mayYetHaveValue {
		err = nil
	}
	if err != nil && values.label != "" {
		err = fmt.Errorf("on %q, %w", values.label, err)
	}
	config.refuse(diags, spec, err)
	if len(warnings) > 0 {
		diags.AddAttributeWarning(path.Root("input_values"), "An input may be misspelt", tf.JoinWarnings(warnings))
	}
}

// refuse reports what a plan's check has found, if anything.
func (a runArguments) refuse(diags *diag.Diagnostics, spec deployment.Spec, err error) {
	if err == nil || errors.Is(err, openstack.ErrSettingsUnknown) {
		return
	}
	wrong, isInput := errors.AsType[*softwareconfig.InputError](err)
	switch {
	case a.despiteDeleteFailure(): // `terraform destroy` first makes an ordinary plan, which a provider cannot tell from any other
		diags.AddWarning("An apply of this deployment would fail", tf.SentenceEnd(tf.Describe(err))+"\n\nA destroy goes through, as on_delete_failure is \"continue\".")
	case isInput:
		argument := "input_values"
		if _, secret := spec.Secrets[wrong.Name]; secret {
			argument = "secret_inputs_wo"
		}
		diags.AddAttributeError(path.Root(argument), "Invalid "+argument, tf.SentenceEnd(err.Error()))
	case errors.Is(err, deployment.ErrNoValue):
		diags.AddAttributeError(path.Root("input_values"), "Missing input value", tf.SentenceEnd(err.Error()))
	default:
		tf.Failed(diags, "Cannot deploy the software config", err)
	}
}

// checkRename only warns of a name that is taken, since the same apply may free it, as when two names are swapped.
func (r *runResource) checkRename(ctx context.Context, old, planned types.String, serverIDs []string, diags *diag.Diagnostics) {
	if r.Services == nil || !tf.IsSet(old) || !tf.IsSet(planned) || planned.Equal(old) {
		return
	}
	taken, err := r.Deployer.Namesakes(ctx, planned.ValueString(), serverIDs)
	if errors.Is(err, openstack.ErrSettingsUnknown) {
		return
	}
	tf.Failed(diags, "Cannot check the new name", err)
	if err != nil || len(taken) == 0 {
		return
	}
	diags.AddAttributeWarning(path.Root("name"), "The new name is taken", fmt.Sprintf(
		"Deployment %s is already named %s on the same server. Unless this apply renames or destroys it, choose another name: "+
			"a later create could not tell the two apart.", taken[0].ID, planned))
}
