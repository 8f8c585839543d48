package provider

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

type stackDataSource struct{ dataSourceBase }

var _ datasource.DataSourceWithConfigure = (*stackDataSource)(nil)

type stackDataModel struct {
	ID           types.String                `tfsdk:"id"`
	Name         types.String                `tfsdk:"name"`
	Description  types.String                `tfsdk:"description"`
	Status       types.String                `tfsdk:"status"`
	StatusReason types.String                `tfsdk:"status_reason"`
	Tags         types.Set                   `tfsdk:"tags"`
	Outputs      types.Dynamic               `tfsdk:"outputs"`
	Resources    map[string]stackMemberModel `tfsdk:"resources"`
}

type stackMemberModel struct {
	Type       string       `tfsdk:"type"`
	PhysicalID types.String `tfsdk:"physical_id"`
	Status     string       `tfsdk:"status"`
}

func (*stackDataSource) Metadata(_ context.Context, req datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_stack"
}

func (*stackDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads a stack as it is now, without waiting for an action in progress.",
		Attributes: map[string]schema.Attribute{
			"id": schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The stack's id. Give this or `name`."},
			"name": schema.StringAttribute{
				Optional: true, Computed: true, MarkdownDescription: "The stack's name. Give this or `id`.",
				Validators: []validator.String{orElse("id")},
			},
			"description":   dataText("The template's description."),
			"status":        dataText("Heat's status, such as `CREATE_COMPLETE`."),
			"status_reason": dataText("Heat's reason for the status. That for a failure is withheld if it could quote a hidden parameter."),
			"tags":          schema.SetAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The tags, without the provider's own."},
			"outputs": schema.DynamicAttribute{
				Computed: true, MarkdownDescription: "An object of the stack's outputs, each in its own shape. One that fails is null.",
			},
			"resources": schema.MapNestedAttribute{
				Computed: true, MarkdownDescription: "The stack's resources by name.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"type":        dataText("The type, as the template gives it."),
					"physical_id": dataText("The id of what the resource made, if any. For a nested stack it is an `id` for this data source."),
					"status":      dataText("The resource's status."),
				}},
			},
		},
	}
}

func (d *stackDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	const summary = "Cannot read the stack"
	diags := &resp.Diagnostics
	var model stackDataModel
	if diags.Append(req.Config.Get(ctx, &model)...); diags.HasError() {
		return
	}
	found, err := d.stacks().Show(ctx, cmp.Or(model.ID.ValueString(), model.Name.ValueString()))
	if failed(diags, summary, err) {
		return
	}
	resources, err := d.heat.StackResources(ctx, found.StackRef, false)
	if failed(diags, summary, err) {
		return
	}
	model = stackDataModel{
		ID: types.StringValue(found.ID), Name: types.StringValue(found.Name), Description: types.StringValue(found.Description),
		Status: types.StringValue(string(found.Status)), StatusReason: types.StringValue(found.StatusReason),
		Tags: stackTagsValue(stack.OwnTags(found.Tags)), Outputs: stackOutputs(found.Name, found.Status, found.Outputs, diags),
		Resources: map[string]stackMemberModel{},
	}
	for _, member := range resources {
		model.Resources[member.Name] = stackMemberModel{member.Type, optionalString(member.PhysicalID), string(member.Status)}
	}
	diags.Append(resp.State.Set(ctx, model)...)
}
