package userdata

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/cloudinit"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

type multipartResource struct{ storedResource }

var (
	_ resource.ResourceWithValidateConfig = (*multipartResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*multipartResource)(nil)
	_ resource.ResourceWithImportState    = (*multipartResource)(nil)
)

type multipartModel struct {
	storedModel
	Parts              types.Dynamic `tfsdk:"parts"`
	Boundary           types.String  `tfsdk:"boundary"`
	MergeType          types.String  `tfsdk:"merge_type"`
	Size               types.Int64   `tfsdk:"size"`
	RenderedGzipBase64 types.String  `tfsdk:"rendered_gzip_base64"`
}

// NewMultipartResource returns heat_multipart_mime.
func NewMultipartResource() resource.Resource {
	return &multipartResource{storedResource{storedKind: storedKind{
		noun: "bundle", defaultName: "multipart-mime", recognises: cloudinit.IsBundle, compressedForm: "rendered_gzip_base64",
	}}}
}

func (r *multipartResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = "heat_multipart_mime"
}

func (r *multipartResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Checks cloud-init parts, joins them into one bundle and stores it as a Heat software config, like `OS::Heat::MultipartMime`. " +
			"The function `multipart` gives the same text without a cloud. A change to the bundle's text stores a new config, with a new `id`.",
		Attributes: r.attributes(map[string]schema.Attribute{
			"parts": schema.DynamicAttribute{
				Required: true, PlanModifiers: []planmodifier.Dynamic{tf.ByContent{}},
				MarkdownDescription: "A list of parts, in the order in which they take effect. Each is a string, or an object with `content` or `config_id` " +
					"(a software config that holds text) and optionally `content_type` (detected from the first line by default), `filename` and `merge_type`. " +
					"A part that is itself a bundle is spliced in, and one that is null or empty is left out.",
			},
			"boundary": schema.StringAttribute{
				Optional: true, Validators: []validator.String{tf.CheckedBy("a MIME boundary", cloudinit.CheckBoundary)},
				MarkdownDescription: fmt.Sprintf("The MIME boundary. Defaults to `%s`. A part with a line that starts with it is an error.", cloudinit.DefaultBoundary),
			},
			"merge_type": schema.StringAttribute{
				Optional: true, Validators: []validator.String{tf.CheckedBy("a cloud-init merge rule", cloudinit.CheckMergeType)},
				MarkdownDescription: fmt.Sprintf("How cloud-init merges each cloud-config part that has no rule of its own into those before it. "+
					"Defaults to `%s`: lists append, maps merge and later strings win.", cloudinit.DefaultMergeType),
			},
			"size": schema.Int64Attribute{
				Computed:            true,
				MarkdownDescription: fmt.Sprintf("The length of `rendered` in bytes. Nova takes %d after base64, which is %d before.", cloudinit.NovaLimit, cloudinit.NovaLimit/4*3),
			},
			"rendered_gzip_base64": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "`rendered`, compressed and then encoded, for arguments that take base64. State holds it, with any secret that is in it.",
			},
		}),
	}
}

func (m multipartModel) spec() (bundleSpec, error) {
	spec, err := readBundleParts(m.Parts, true)
	spec.options = cloudinit.Options{
		Boundary: m.Boundary.ValueString(), MergeType: m.MergeType.ValueString(), Unknown: m.Boundary.IsUnknown() || m.MergeType.IsUnknown(),
	}
	return spec, err
}

// setSizeAndGzip sets the results that follow from rendered.
func (m *multipartModel) setSizeAndGzip() {
	m.Size, m.RenderedGzipBase64 = types.Int64Unknown(), types.StringUnknown()
	if text := m.Rendered.ValueString(); text != "" {
		m.Size, m.RenderedGzipBase64 = types.Int64Value(int64(len(text))), types.StringValue(cloudinit.GzipBase64(text))
	}
}

// ValidateConfig checks all that is known without the cloud.
func (r *multipartResource) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var config multipartModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &config)...)
	if resp.Diagnostics.HasError() {
		return
	}
	spec, err := config.spec()
	if r.report(&resp.Diagnostics, "parts", nil, err) || spec.options.Check() != nil { // the options' own validators report those
		return
	}
	result, err := spec.render()
	r.report(&resp.Diagnostics, "parts", result.Warnings, err)
}

// fetch returns the spec with the content of the parts that name a config.
func (r *multipartResource) fetch(ctx context.Context, spec bundleSpec) (bundleSpec, error) {
	spec.parts = slices.Clone(spec.parts)
	for _, place := range slices.Sorted(maps.Keys(spec.configIDs)) {
		part := &spec.parts[place]
		config, err := r.Heat.GetConfig(ctx, spec.configIDs[place])
		switch {
		case openstack.IsNotFound(err):
			return spec, fmt.Errorf("parts[%d]: its config_id names no software config in this project", part.Index)
		case errors.Is(err, openstack.ErrSettingsUnknown):
			return spec, nil
		case err != nil:
			return spec, fmt.Errorf("parts[%d]: reading its config: %w", part.Index, err)
		case json.Unmarshal(config.Config, &part.Content) != nil:
			return spec, fmt.Errorf("parts[%d]: its config holds an object, and a part must be text", part.Index)
		}
		part.Unknown = false
	}
	return spec, nil
}

// render fetches the parts that name a config, and joins all parts. The text is empty while some input is unknown.
// It adds only the warnings that ValidateConfig, which fetches nothing, could not give.
func (r *multipartResource) render(ctx context.Context, model multipartModel, diags *diag.Diagnostics) (bundleSpec, string) {
	offline, err := model.spec()
	if r.report(diags, "parts", nil, err) {
		return offline, ""
	}
	spec, err := r.fetch(ctx, offline)
	if r.report(diags, "parts", nil, err) {
		return spec, ""
	}
	result, err := spec.render()
	var warnings []string
	if len(spec.configIDs) > 0 {
		given, _ := offline.render()
		warnings = slices.DeleteFunc(result.Warnings, func(warning string) bool { return slices.Contains(given.Warnings, warning) })
	}
	r.report(diags, "parts", warnings, err)
	return spec, result.Text
}

// satisfies reports whether the stored bundle can stay, though the arguments have changed.
func (r *multipartResource) satisfies(ctx context.Context, state multipartModel, spec bundleSpec, text string) bool {
	stored := state.Rendered.ValueString()
	switch {
	case text == "":
		return false
	case text == stored:
		return true
	case !tf.IsSet(state.Parts): // just imported
		return cloudinit.Describes(spec.parts, spec.options, stored)
	}
	// An imported bundle has another tool's bytes, so compare with what the old arguments render to. If they no longer
	// render, that text is empty and a new bundle is stored.
	_, before := r.render(ctx, state, new(diag.Diagnostics))
	return text == before
}

func (r *multipartResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() || tf.KeepStateIfUnchanged(req, resp) {
		return
	}
	config, plan, state, exists := tf.ReadPlan[multipartModel](ctx, req, &resp.Diagnostics)
	if resp.Diagnostics.HasError() {
		return
	}
	spec, text := r.render(ctx, plan, &resp.Diagnostics)
	sameText := exists && r.satisfies(ctx, state, spec, text)
	if sameText {
		text = state.Rendered.ValueString()
		plan.Rendered, plan.Size, plan.RenderedGzipBase64 = state.Rendered, state.Size, state.RenderedGzipBase64
	}
	if !sameText || !plan.Name.Equal(state.Name) {
		r.planNewConfig(&plan.storedModel, config.Name, text, &resp.Diagnostics)
		plan.setSizeAndGzip()
		resp.RequiresReplace = replacing(text, "parts", "boundary", "merge_type")
	}
	resp.Diagnostics.Append(resp.Plan.Set(ctx, plan)...)
}

// Create stores the text that ModifyPlan rendered. Terraform plans again during the apply, when every value is known.
func (r *multipartResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	var model multipartModel
	resp.Diagnostics.Append(req.Plan.Get(ctx, &model)...)
	if r.store(ctx, &model.storedModel, &resp.Diagnostics) {
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}

func (r *multipartResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var model multipartModel
	resp.Diagnostics.Append(req.State.Get(ctx, &model)...)
	if !r.refresh(ctx, &model.storedModel, resp) {
		return
	}
	if model.Size.IsNull() {
		model.setSizeAndGzip()
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
