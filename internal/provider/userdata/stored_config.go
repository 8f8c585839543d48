// Package userdata holds the resources heat_cloud_config and heat_multipart_mime, and the functions that render the same
// text without a cloud.
package userdata

import (
	"context"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/cloudinit"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// storedModel is what heat_cloud_config and heat_multipart_mime have in common: rendered text, stored as a software config.
type storedModel struct {
	tf.Scope
	ID       types.String `tfsdk:"id"`
	Name     types.String `tfsdk:"name"`
	Rendered types.String `tfsdk:"rendered"`
}

// storedKind holds what differs between heat_cloud_config and heat_multipart_mime in the code that they share.
type storedKind struct {
	noun        string
	defaultName string
	// compressedForm tells users where to find the gzipped text.
	compressedForm string
	// recognises reports whether stored text may be imported as this kind.
	recognises func(text string) bool
}

func (k storedKind) attributes(own map[string]schema.Attribute) map[string]schema.Attribute {
	own["id"] = tf.FixedString("The id of the software config in Heat. It changes with the text and the name.")
	own["name"] = schema.StringAttribute{
		Optional: true, Computed: true, Validators: tf.HeatName(),
		MarkdownDescription: fmt.Sprintf("The name in Heat, which need not be unique. Defaults to `%s`, or to the name of an imported config. A change stores a new config.", k.defaultName),
		PlanModifiers:       []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
	}
	own["rendered"] = schema.StringAttribute{
		Computed: true, Sensitive: true,
		MarkdownDescription: "The plain text, not encoded. It is known at plan time whenever its inputs are. State holds it, with any secret that is in it.",
	}
	return tf.WithScope(own)
}

func (m storedModel) config() wire.Config {
	return wire.Config{Name: m.Name.ValueString(), Group: wire.GroupNone, Config: wire.Quote(m.Rendered.ValueString())}
}

// planNewConfig plans the config that holds new text, and checks its size. Empty text stands for text that is not known yet.
func (k storedKind) planNewConfig(model *storedModel, configuredName types.String, text string, diags *diag.Diagnostics) {
	if configuredName.IsNull() && model.Name.IsUnknown() {
		model.Name = types.StringValue(k.defaultName)
	}
	model.ID = types.StringUnknown()
	model.Rendered = textOrUnknown(text)
	if text == "" || tf.Failed(diags, "The "+k.noun+" is too large for Heat", heat.CheckConfigSize(model.config())) {
		return
	}
	if warning := cloudinit.SizeWarning(text, k.compressedForm); warning != "" {
		diags.AddWarning("The "+k.noun+" is too large for Nova", warning)
	}
}

// replacing returns the arguments whose change replaces the resource: none, if the new text is known. Terraform forgets
// that an attribute is sensitive in the plan of a replacement, and what a module then outputs of it is printed.
// Text that is not known yet cannot be printed, and ByContent does not allow an update with it.
func replacing(text string, arguments ...string) (paths path.Paths) {
	if text != "" {
		return nil
	}
	for _, name := range append(arguments, "name") {
		paths.Append(path.Root(name))
	}
	return paths
}

// textOrUnknown converts the renderer's text, which is empty while some input is unknown.
func textOrUnknown(text string) types.String {
	if text == "" {
		return types.StringUnknown()
	}
	return types.StringValue(text)
}

// report adds the renderer's warnings and errors, and reports whether there was an error.
func (k storedKind) report(diags *diag.Diagnostics, argument string, warnings []string, err error) bool {
	if len(warnings) > 0 {
		diags.AddAttributeWarning(path.Root(argument), "The "+k.noun+" may not do what it says", tf.JoinWarnings(warnings))
	}
	problems := []error{err}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		problems = joined.Unwrap()
	}
	for _, problem := range problems {
		if problem != nil {
			diags.AddAttributeError(path.Root(argument), "Invalid "+k.noun, tf.Describe(problem))
		}
	}
	return err != nil
}

// storedResource holds the steps that do not depend on how the text was rendered.
type storedResource struct {
	tf.ResourceBase
	storedKind
}

// store creates the config in Heat, sets the model's id, and reports whether that worked.
func (r *storedResource) store(ctx context.Context, model *storedModel, diags *diag.Diagnostics) bool {
	if diags.HasError() || !r.EnterScope(ctx, &model.Scope, diags) {
		return false
	}
	if !tf.IsSet(model.Rendered) {
		diags.AddError("Cannot create the "+r.noun, "Some of its content is still unknown. Apply again.")
		return false
	}
	id, err := r.Heat.CreateConfig(ctx, model.config())
	model.ID = types.StringValue(id)
	return !tf.Failed(diags, "Cannot create the "+r.noun, err)
}

// refresh checks that the config still exists, and reports whether the caller should save the model. A config in Heat
// never changes, so its text is copied only after an import.
func (r *storedResource) refresh(ctx context.Context, model *storedModel, resp *resource.ReadResponse) bool {
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return false
	}
	config, err := r.Heat.GetConfig(ctx, model.ID.ValueString())
	if openstack.IsNotFound(err) {
		resp.State.RemoveResource(ctx)
		return false
	}
	if tf.Failed(&resp.Diagnostics, "Cannot read the "+r.noun, err) {
		return false
	}
	if !model.Rendered.IsNull() {
		return true
	}
	text := wire.Text(config.Config)
	if !r.recognises(text) {
		resp.Diagnostics.AddError("Cannot import the "+r.noun, fmt.Sprintf(
			"The software config %s does not hold a %s. heat_cloud_config takes text that starts with #cloud-config, "+
				"heat_multipart_mime takes a MIME multipart message, and heat_software_config takes any config.", model.ID, r.noun))
		return false
	}
	model.Name, model.Rendered = types.StringValue(config.Name), types.StringValue(text)
	return true
}

// attributeReader is a plan or a state.
type attributeReader interface {
	GetAttribute(ctx context.Context, at path.Path, target any) diag.Diagnostics
}

func readStored(ctx context.Context, from attributeReader, diags *diag.Diagnostics) (model storedModel) {
	for name, target := range map[string]*types.String{
		"id": &model.ID, "name": &model.Name, "rendered": &model.Rendered, "project_id": &model.ProjectID, "region": &model.Region,
	} {
		diags.Append(from.GetAttribute(ctx, path.Root(name), target)...)
	}
	return model
}

// Update stores a new config in place of the old, as Heat cannot change one. It sends nothing if the plan has kept the id.
func (r *storedResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diags := &resp.Diagnostics
	planned, old := readStored(ctx, req.Plan, diags), readStored(ctx, req.State, diags)
	if !planned.ID.IsUnknown() {
		resp.State.Raw = req.Plan.Raw
		return
	}
	stored := r.store(ctx, &planned, diags)
	if !stored {
		return
	}
	resp.State.Raw = req.Plan.Raw
	diags.Append(resp.State.SetAttribute(ctx, path.Root("id"), planned.ID)...)
	ending, cancel := openstack.Overtime(ctx)
	defer cancel()
	if err := r.Heat.DeleteConfig(ending, old.ID.ValueString()); err != nil {
		diags.AddWarning("The old "+r.noun+" is left in Heat", fmt.Sprintf(
			"Remove it with `openstack software config delete %s`.\n\n%s", old.ID.ValueString(), tf.Describe(err)))
	}
}

func (r *storedResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	model := readStored(ctx, req.State, &resp.Diagnostics)
	if !resp.Diagnostics.HasError() && r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		tf.Failed(&resp.Diagnostics, "Cannot delete the "+r.noun, r.Heat.DeleteConfig(ctx, model.ID.ValueString()))
	}
}

// ImportState leaves the arguments null. Values filled in from Heat would not count as sensitive, and the plan would print them.
func (r *storedResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}
