// Package softwareconfig holds the resource and data source heat_software_config.
package softwareconfig

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hookspec"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Resource is heat_software_config.
type Resource struct{ tf.ResourceBase }

type resourceModel struct {
	configModel
	tf.Extras
	tf.Scope
}

var (
	_ resource.ResourceWithValidateConfig = (*Resource)(nil)
	_ resource.ResourceWithModifyPlan     = (*Resource)(nil)
	_ resource.ResourceWithImportState    = (*Resource)(nil)
)

func (r *Resource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_software_config"
}

func (r *Resource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	replace := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	resp.Schema = schema.Schema{
		MarkdownDescription: "A script, manifest or playbook with its inputs and outputs, stored in Heat. Heat cannot change one, so an edit replaces it, " +
			"and the deployments that use it are updated in the same apply. All of it but its `files`, which go to the object store, may take 1 MiB as JSON. " +
			"See [Writing configs](../guides/writing-configs.md).\n\n" +
			"~> State holds the config and its defaults in plain text, and every reader of the project can see them in Heat.",
		Attributes: tf.WithScope(tf.WithExtras(map[string]schema.Attribute{
			"id": tf.FixedString("The config's id in Heat."),
			"name": schema.StringAttribute{
				Required: true, Validators: tf.HeatName(), PlanModifiers: replace,
				MarkdownDescription: "A name of at most 255 characters. It need not be unique.",
			},
			"group": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString(wire.GroupScript), Validators: tf.HeatName(), PlanModifiers: replace,
				MarkdownDescription: "The hook that runs the config: `script` (the default), `puppet`, `ansible`, `component`, `json-file`, or the name of your own.",
			},
			"config": schema.DynamicAttribute{
				Optional: true, PlanModifiers: []planmodifier.Dynamic{configModifier{}},
				MarkdownDescription: "Text, or an object for structured and component configs. In an object, `{ get_input = \"name\" }` stands for an input's value. " +
					"It is required, but for a `script` that has `files`.",
			},
			"inputs": schema.DynamicAttribute{
				Optional: true, PlanModifiers: []planmodifier.Dynamic{inputsContent},
				MarkdownDescription: "An object of inputs by name. Each is an object with any of `type` (`String`, the default, `Number`, `Boolean`, " +
					"`CommaDelimitedList` or `Json`), `default`, `description` and `replace_on_change` (a new value replaces the deployment).",
			},
			"outputs": schema.DynamicAttribute{
				Optional: true, PlanModifiers: []planmodifier.Dynamic{outputsContent},
				MarkdownDescription: "An object of outputs by name. Each is an object with any of `type`, `description`, `error_output` (setting it fails the run) " +
					"and `sensitive` (it goes to the deployment's `sensitive_outputs`, and may hold a secret input). Outputs that are not declared are dropped.",
			},
			"options": schema.DynamicAttribute{
				Optional: true, PlanModifiers: []planmodifier.Dynamic{optionsContent},
				MarkdownDescription: "An object of settings for the hook, such as Puppet's `modules`. The plan refuses one that a built-in hook does not read.",
			},
		})),
	}
}

func (r *Resource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var model resourceModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if !resp.Diagnostics.HasError() {
		model.validate(&resp.Diagnostics)
	}
}

// ModifyPlan scans the files, and looks for settings that no hook reads. Terraform plans a replacement a second time with no state, so an
// edited config is checked as strictly as a new one.
func (r *Resource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	_, plan, state, exists := tf.ReadPlan[resourceModel](ctx, req, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	plan.checkUnread(exists, &resp.Diagnostics)
	plan.checkNotEmpty(exists, &resp.Diagnostics)
	plan.PlanExtras(ctx, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	if exists {
		resp.RequiresReplace.Append(plan.settingsChanges(state)...)
		resp.RequiresReplace.Append(plan.filesChanges(state, &resp.Diagnostics)...)
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

func (r *Resource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model resourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	source := model.source(&resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	scanned := model.ApplyExtras(ctx, &resp.Diagnostics)
	if !scanned.Known {
		return
	}
	source = source.WithExtras(scanned.Extras)
	source.Config.Config = hookspec.Clean(source.Config) // a stack may deploy it as Heat has it
	id, err := r.create(ctx, source.Stored(), scanned.Set, &resp.Diagnostics)
	tf.Failed(&resp.Diagnostics, "Cannot create the software config", err)
	if id != "" {
		model.ID = types.StringValue(id)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *Resource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var model resourceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	source, err := r.Configs.Read(ctx, model.ID.ValueString())
	if openstack.IsNotFound(err) {
		if model.hasFiles() { // no Delete will follow
			r.removeOrWarn(ctx, model.filesOwner(), &resp.Diagnostics)
		}
		resp.State.RemoveResource(ctx)
		return
	}
	extras, newer := wire.ReadExtras(source.Config)
	if tf.Failed(&resp.Diagnostics, "Cannot read the software config", cmp.Or(err, newer)) {
		return
	}
	// A config never changes, so only an import copies it. Otherwise Heat's spelling of a default could show as drift.
	if model.Name.IsNull() {
		model.refresh(source)
		model.Import(extras)
	}
	model.FilesSHA256 = tf.OptionalString(extras.Files)
	if model.hasFiles() {
		r.refreshFiles(ctx, &model, extras.Files, &resp.Diagnostics)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

// Update stores another spelling of the same config, such as {} for null, and uploads what the store has lost.
func (r *Resource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	var model resourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	if model.hasFiles() {
		// The plan may have the paths of an earlier checkout.
		resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("files"), &model.Files)...)
		if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
			return
		}
		scanned := model.ApplyExtras(ctx, &resp.Diagnostics)
		if !scanned.Known {
			return
		}
		err := r.storeFiles(ctx, model.filesOwner(), scanned.Set)
		if tf.Failed(&resp.Diagnostics, "Cannot upload the files", err) {
			return
		}
	}
	resp.State.Raw = req.Plan.Raw
}

func (r *Resource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var model resourceModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() || !r.EnterScope(ctx, &model.Scope, &resp.Diagnostics) {
		return
	}
	err := r.Heat.DeleteConfig(ctx, model.ID.ValueString())
	if tf.Failed(&resp.Diagnostics, "Cannot delete the software config", err) || !model.hasFiles() {
		return
	}
	tf.Failed(&resp.Diagnostics, "Cannot remove the config's files", r.Files.Keep(ctx, model.filesOwner()))
}

func (r *Resource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}
