package stack

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

const defaultTimeout = time.Hour

type resourceModel struct {
	tf.Scope
	ID                  types.String   `tfsdk:"id"`
	Name                types.String   `tfsdk:"name"`
	Template            types.String   `tfsdk:"template"`
	Files               types.Map      `tfsdk:"files"`
	Environment         types.String   `tfsdk:"environment"`
	Parameters          types.Dynamic  `tfsdk:"parameters"`
	ParametersWO        types.Dynamic  `tfsdk:"parameters_wo"`
	ParametersWOVersion types.String   `tfsdk:"parameters_wo_version"`
	Tags                types.Set      `tfsdk:"tags"`
	RollbackOnFailure   types.Bool     `tfsdk:"rollback_on_failure"`
	Preview             types.Bool     `tfsdk:"preview"`
	Wait                types.Bool     `tfsdk:"wait"`
	Status              types.String   `tfsdk:"status"`
	Outputs             types.Dynamic  `tfsdk:"outputs"`
	Claim               types.String   `tfsdk:"claim"`
	Timeouts            timeouts.Value `tfsdk:"timeouts"`
}

// emptyModel has a null of the right type in each attribute.
func emptyModel() resourceModel {
	text := types.StringType
	return resourceModel{
		Files: types.MapNull(text), Tags: types.SetNull(text),
		Timeouts: timeouts.Value{Object: types.ObjectNull(map[string]attr.Type{"create": text, "update": text, "delete": text})},
	}
}

// parameterValues reads parameters or parameters_wo.
func parameterValues(name string, value types.Dynamic) (map[string]any, error) {
	plain, err := tf.GoValue(value)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	values, isObject := plain.(map[string]any)
	if plain != nil && !isObject {
		return nil, fmt.Errorf("%s must be an object with a value for each parameter, not %s", name, jsonvalue.Kind(plain))
	}
	return values, nil
}

// definition converts the arguments that Heat stores. It returns tf.ErrUnknown until all of them are known.
func (m resourceModel) definition() (stack.Definition, error) {
	if !tf.IsWhollyKnown(m.Template, m.Files, m.Environment, m.Tags) {
		return stack.Definition{}, tf.ErrUnknown
	}
	parameters, err := parameterValues("parameters", m.Parameters)
	return stack.Definition{
		Template: m.Template.ValueString(), Files: tf.StringMap(m.Files), Environment: m.Environment.ValueString(),
		Parameters: parameters, Tags: stack.OwnTags(tf.Strings(m.Tags)),
	}, err
}

// spec converts the arguments. The caller passes parameters_wo as secrets, since only the configuration has its value.
func (m resourceModel) spec(secrets types.Dynamic) (stack.Spec, error) {
	definition, err := m.definition()
	spec := stack.Spec{
		Name: m.Name.ValueString(), Definition: definition, SecretsVersion: m.ParametersWOVersion.ValueString(),
		Rollback: m.RollbackOnFailure.ValueBool(), Wait: m.Wait.IsUnknown() || m.Wait.ValueBool(),
	}
	if err == nil && m.ParametersWOVersion.IsUnknown() {
		err = tf.ErrUnknown
	}
	if err == nil {
		spec.Secrets, err = parameterValues("parameters_wo", secrets)
	}
	return spec, err
}

// timeout returns the limit for "create", "update" or "delete", and whether the user set it.
func (m resourceModel) timeout(action string) (time.Duration, bool) {
	if value, ok := m.Timeouts.Attributes()[action].(types.String); ok && tf.IsSet(value) {
		return tf.Duration(value), true
	}
	return defaultTimeout, false
}

// record converts a state and its private part.
func (m resourceModel) record(private stack.Private) (stack.Record, error) {
	definition, err := m.definition()
	return stack.Record{
		StackRef: heat.StackRef{Name: m.Name.ValueString(), ID: m.ID.ValueString()}, Definition: definition,
		SecretsVersion: m.ParametersWOVersion.ValueString(), Status: heat.StackStatus(m.Status.ValueString()),
		Claim: m.Claim.ValueString(), Private: private,
	}, err
}

// setResults fills in the computed attributes.
func (m *resourceModel) setResults(result stack.Result, diags *diag.Diagnostics) {
	m.ID, m.Claim, m.Status = types.StringValue(result.ID), tf.OptionalString(result.Claim), types.StringValue(string(result.Status))
	if result.Outputs != nil || !tf.IsSet(m.Outputs) {
		m.Outputs = outputsValue(result.Name, result.Status, result.Outputs, diags)
	}
}

// setDefinition changes only the arguments that differ, so that the others keep their types and their nulls.
func (m *resourceModel) setDefinition(record stack.Record) {
	old, _ := m.definition()
	m.Name, m.Template, m.ParametersWOVersion = types.StringValue(record.Name), types.StringValue(record.Template), tf.OptionalString(record.SecretsVersion)
	if !maps.Equal(old.Files, record.Files) {
		m.Files = tf.StringMapValue(record.Files)
	}
	if old.Environment != record.Environment {
		m.Environment = tf.OptionalString(record.Environment)
	}
	if len(old.Parameters)+len(record.Parameters) > 0 && !jsonvalue.Equal(old.Parameters, record.Parameters) {
		m.Parameters = tf.DynamicValue(record.Parameters)
	}
	if !slices.Equal(old.Tags, record.Tags) {
		m.Tags = tf.StringSetValue(record.Tags)
	}
}

// setImported fills in a model that has no arguments yet.
func (m *resourceModel) setImported(result stack.Result, diags *diag.Diagnostics) {
	m.setDefinition(result.Record)
	m.setResults(result, diags)
	m.RollbackOnFailure, m.Preview, m.Wait = types.BoolValue(result.Rollback), types.BoolValue(true), types.BoolValue(true)
}

// outputsValue converts a stack's outputs into an object. It warns of each that fails, unless the stack is in progress or has failed.
func outputsValue(name string, status heat.StackStatus, outputs []heat.StackOutput, diags *diag.Diagnostics) types.Dynamic {
	values := map[string]any{}
	for _, output := range outputs {
		values[output.Key] = output.Value
		if output.Error != "" && !status.InProgress() && !status.Failed() {
			diags.AddWarning(fmt.Sprintf("The output %q of the stack %s failed", output.Key, name), "It is null, as Heat could not work it out.\n\nHeat's reason: "+output.Error)
		}
	}
	return tf.DynamicValue(values)
}

// ignoreUnknown drops tf.ErrUnknown: Terraform plans again once the value is known, and the check is made then.
func ignoreUnknown(err error) error {
	if errors.Is(err, tf.ErrUnknown) {
		return nil
	}
	return err
}
