package userdata

import (
	"context"
	"errors"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/cloudinit"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

type cloudConfigResource struct{ storedResource }

var (
	_ resource.ResourceWithValidateConfig = (*cloudConfigResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*cloudConfigResource)(nil)
	_ resource.ResourceWithImportState    = (*cloudConfigResource)(nil)
)

type cloudConfigModel struct {
	storedModel
	CloudConfig types.Dynamic `tfsdk:"cloud_config"`
}

// NewCloudConfigResource returns heat_cloud_config.
func NewCloudConfigResource() resource.Resource {
	return &cloudConfigResource{storedResource{storedKind: storedKind{
		noun: "cloud-config", defaultName: "cloud-config", recognises: cloudinit.IsCloudConfig,
		compressedForm: "rendered_gzip_base64 of a heat_multipart_mime that holds it",
	}}}
}

func (r *cloudConfigResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_cloud_config"
}

func (r *cloudConfigResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Renders an object as a cloud-config and stores it as a Heat software config, like `OS::Heat::CloudConfig`. " +
			"The function `cloud_config` gives the same text without a cloud.",
		Attributes: r.attributes(map[string]schema.Attribute{
			"cloud_config": schema.DynamicAttribute{
				Required: true, PlanModifiers: []planmodifier.Dynamic{tf.ByContent{}},
				MarkdownDescription: "The cloud-config, as an object. A top-level key that cloud-init does not know gives a warning. A change of content stores a new config, with a new `id`.",
			},
		}),
	}
}

// renderCloudConfig renders an object. If part of it is unknown, the result has no text, but still warns of unknown keys.
func renderCloudConfig(value attr.Value) (cloudinit.Result, error) {
	config, err := tf.GoValue(value)
	if errors.Is(err, tf.ErrUnknown) {
		fields, isObject := tf.Fields(value)
		if !isObject && tf.IsSet(value) {
			return cloudinit.CloudConfig([]any{})
		}
		known := make(map[string]any, len(fields))
		for key, field := range fields {
			known[key], _ = tf.GoValue(field)
		}
		return cloudinit.Result{Warnings: cloudinit.ObjectWarnings(known)}, nil
	}
	if err != nil {
		return cloudinit.Result{}, err
	}
	return cloudinit.CloudConfig(config)
}

func (r *cloudConfigResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config cloudConfigModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	result, err := renderCloudConfig(config.CloudConfig)
	r.report(&resp.Diagnostics, "cloud_config", result.Warnings, err)
}

func (r *cloudConfigResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || tf.KeepStateIfUnchanged(req, resp) {
		return
	}
	config, plan, state, exists := tf.ReadPlan[cloudConfigModel](ctx, req, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	result, err := renderCloudConfig(plan.CloudConfig)
	if r.report(&resp.Diagnostics, "cloud_config", nil, err) {
		return
	}
	text := result.Text
	sameText := exists && cloudinit.SameCloudConfig(text, state.Rendered.ValueString())
	if sameText {
		text, plan.Rendered = state.Rendered.ValueString(), state.Rendered
	}
	if !sameText || !plan.Name.Equal(state.Name) {
		r.planNewConfig(&plan.storedModel, config.Name, text, &resp.Diagnostics)
		resp.RequiresReplace = replacing(text, "cloud_config")
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// Create stores the text that ModifyPlan rendered. Terraform plans again during the apply, when every value is known.
func (r *cloudConfigResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model cloudConfigModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	if r.store(ctx, &model.storedModel, &resp.Diagnostics) {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *cloudConfigResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var model cloudConfigModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	if r.refresh(ctx, &model.storedModel, resp) {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}
