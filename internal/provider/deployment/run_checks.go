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
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// runResource is embedded in the resources that run a software config.
type runResource struct{ tf.ResourceBase }

func (*runResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}

// validate makes the checks that need no cloud, on the configuration.
func (a runArguments) validate(diags *diag.Diagnostics) {
	a.validateContent(diags)
	spec := a.spec(diags)
	for name, value := range a.Timeouts.Attributes() {
		if text, ok := value.(types.String); ok && tf.IsSet(text) && (tf.Duration(text) < time.Second || tf.Duration(text) > longestRunTimeout) {
			tf.Invalid(diags, path.Root("timeouts").AtName(name), errors.New("must be from 1s to 720h"))
		}
	}
	if len(spec.Secrets) == 0 {
		return
	}
	at := path.Root("secret_inputs_wo")
	for _, name := range slices.Sorted(maps.Keys(spec.Secrets)) {
		if _, twice := spec.InputValues[name]; twice {
			tf.Invalid(diags, at, fmt.Errorf("and input_values both give the input %q", name))
		}
	}
	if a.SecretsVersion.IsNull() {
		tf.Invalid(diags, at, errors.New("needs secret_inputs_wo_version, as Terraform keeps nothing else by which to see that a secret has changed"))
	}
	if slices.Contains(spec.Actions, wire.ActionDelete) {
		diags.AddAttributeError(at, "Invalid secret_inputs_wo", tf.SentenceEnd(deployment.ErrSecretsWithDelete.Error()))
	}
	if tf.IsSet(a.Wait) && !a.Wait.ValueBool() {
		tf.Invalid(diags, at, errors.New("cannot go with wait = false: secrets are sealed once the machine has reported its key, and Terraform no longer has them after the apply"))
	}
}

// checkRun checks the configuration's values against its script, or its software config if that exists yet.
// Otherwise Terraform plans again in the apply, and the check is made then, before anything is sent.
func (r *runResource) checkRun(ctx context.Context, config runArguments, content plannedContent, diags *diag.Diagnostics) {
	r.checkSpec(ctx, config, content, config.spec(diags), !tf.Underlying(config.InputValues).IsUnknown(), "", diags)
}

// checkSpec is checkRun with the values in spec. label is that of a group's server, if they are its own.
func (r *runResource) checkSpec(ctx context.Context, config runArguments, content plannedContent, spec deployment.Spec, namesKnown bool, label string, diags *diag.Diagnostics) {
	if r.Services == nil || config.ConfigID.IsUnknown() || diags.HasError() {
		return
	}
	spec.Inline = content.inline
	warnings, err := r.Deployer.Check(ctx, spec)
	if err == nil && len(content.inputFiles) > 0 {
		err = deployment.CheckInputFiles(content.inputFiles, spec, nil)
	}
	if errors.Is(err, deployment.ErrNoValue) && (!namesKnown || tf.Underlying(config.Secrets).IsUnknown()) {
		err = nil
	} else if err != nil && label != "" {
		err = fmt.Errorf("on %q, %w", label, err)
	}
	if err != nil && config.OnDeleteFailure.ValueString() == onDeleteContinue && !errors.Is(err, openstack.ErrSettingsUnknown) {
		// `terraform destroy` first makes an ordinary plan, which a provider cannot tell from any other.
		diags.AddWarning("An apply of this deployment would fail", tf.SentenceEnd(tf.Describe(err))+"\n\nA destroy goes through, as on_delete_failure is \"continue\".")
	} else if wrong, ok := errors.AsType[*softwareconfig.InputError](err); ok {
		argument := "input_values"
		if _, secret := spec.Secrets[wrong.Name]; secret {
			argument = "secret_inputs_wo"
		}
		diags.AddAttributeError(path.Root(argument), "Invalid "+argument, tf.SentenceEnd(err.Error()))
	} else if errors.Is(err, deployment.ErrNoValue) {
		diags.AddAttributeError(path.Root("input_values"), "Missing input value", tf.SentenceEnd(err.Error()))
	} else if !errors.Is(err, openstack.ErrSettingsUnknown) {
		tf.Failed(diags, "Cannot deploy the software config", err)
	}
	if len(warnings) > 0 {
		diags.AddAttributeWarning(path.Root("input_values"), "An input may be misspelt", tf.JoinWarnings(warnings))
	}
}

// checkRename only warns of a name that is taken, since the same apply may free it, as when two names are swapped.
func (r *runResource) checkRename(ctx context.Context, old, planned types.String, serverIDs []string, diags *diag.Diagnostics) {
	if r.Services == nil || !tf.IsSet(old) || !tf.IsSet(planned) || planned.Equal(old) {
		return
	}
	taken, err := r.Deployer.Namesakes(ctx, planned.ValueString(), serverIDs)
	if errors.Is(err, openstack.ErrSettingsUnknown) || tf.Failed(diags, "Cannot check the new name", err) || len(taken) == 0 {
		return
	}
	diags.AddAttributeWarning(path.Root("name"), "The new name is taken", fmt.Sprintf(
		"Deployment %s is already named %s on the same server. Unless this apply renames or destroys it, choose another name: "+
			"a later create could not tell the two apart.", taken[0].ID, planned))
}
