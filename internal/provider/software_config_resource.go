package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

type softwareConfigResource struct{ resourceBase }

type softwareConfigResourceModel struct {
	softwareConfigModel
	scopeModel
}

var (
	_ resource.ResourceWithValidateConfig = (*softwareConfigResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*softwareConfigResource)(nil)
	_ resource.ResourceWithImportState    = (*softwareConfigResource)(nil)
)

func (r *softwareConfigResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_software_config"
}

func (r *softwareConfigResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	replace := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	resp.Schema = schema.Schema{
		MarkdownDescription: "A script, manifest or playbook with its inputs and outputs, stored in Heat. Heat cannot change one, so an edit replaces it, " +
			"and the deployments that use it are updated in the same apply. All of it together may take 1 MiB as JSON.\n\n" +
			"~> State holds the config and its defaults in plain text, and every reader of the project can see them in Heat.",
		Attributes: withScope(map[string]schema.Attribute{
			"id": fixedString("The config's id in Heat."),
			"name": schema.StringAttribute{
				Required: true, Validators: heatName(), PlanModifiers: replace,
				MarkdownDescription: "A name of at most 255 characters. It need not be unique.",
			},
			"group": schema.StringAttribute{
				Optional: true, Computed: true, Default: stringdefault.StaticString(wire.GroupScript), Validators: heatName(), PlanModifiers: replace,
				MarkdownDescription: "The hook that runs the config: `script` (the default), `puppet`, `ansible`, `component`, `json-file`, or the name of your own.",
			},
			"config": schema.DynamicAttribute{
				Required: true, PlanModifiers: []planmodifier.Dynamic{configContent},
				MarkdownDescription: "Text, or an object for structured and component configs. In an object, `{ get_input = \"name\" }` stands for an input's value.",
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
		}),
	}
}

func (r *softwareConfigResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var model softwareConfigResourceModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); !resp.Diagnostics.HasError() {
		model.validate(&resp.Diagnostics)
	}
}

// ModifyPlan is called again for a replacement, with no state.
func (r *softwareConfigResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	var plan softwareConfigResourceModel
	if resp.Diagnostics.Append(req.Plan.Get(ctx, &plan)...); !resp.Diagnostics.HasError() {
		plan.checkUnread(!req.State.Raw.IsNull(), &resp.Diagnostics)
	}
}

func (r *softwareConfigResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model softwareConfigResourceModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	source := model.source(&resp.Diagnostics)
	if resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	id, err := r.heat.CreateConfig(ctx, source.Stored())
	if !failed(&resp.Diagnostics, "Cannot create the software config", err) {
		model.ID = types.StringValue(id)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *softwareConfigResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var model softwareConfigResourceModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); resp.Diagnostics.HasError() || !r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		return
	}
	source, err := r.deployer.ReadSource(ctx, model.ID.ValueString())
	if openstack.IsNotFound(err) {
		resp.State.RemoveResource(ctx)
		return
	}
	if failed(&resp.Diagnostics, "Cannot read the software config", err) {
		return
	}
	// A config never changes, so only an import has anything to learn. Heat's spelling of a default is then no drift.
	if model.Name.IsNull() {
		model.refresh(source)
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

// Update only stores another spelling of the same config, such as {} for null.
func (r *softwareConfigResource) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (r *softwareConfigResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var model softwareConfigResourceModel
	if resp.Diagnostics.Append(req.State.Get(ctx, &model)...); !resp.Diagnostics.HasError() && r.enterScope(ctx, &model.scopeModel, &resp.Diagnostics) {
		failed(&resp.Diagnostics, "Cannot delete the software config", r.heat.DeleteConfig(ctx, model.ID.ValueString()))
	}
}

func (r *softwareConfigResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root("id"), req, resp)
}
