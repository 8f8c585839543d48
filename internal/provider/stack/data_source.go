package stack

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

// DataSource is the data source heat_stack.
type DataSource struct{ tf.DataSourceBase }

var _ datasource.DataSourceWithConfigure = (*DataSource)(nil)

type dataSourceModel struct {
	ID           types.String           `tfsdk:"id"`
	Name         types.String           `tfsdk:"name"`
	Description  types.String           `tfsdk:"description"`
	Status       types.String           `tfsdk:"status"`
	StatusReason types.String           `tfsdk:"status_reason"`
	Tags         types.Set              `tfsdk:"tags"`
	Outputs      types.Dynamic          `tfsdk:"outputs"`
	Resources    map[string]memberModel `tfsdk:"resources"`
}

type memberModel struct {
	Type       string       `tfsdk:"type"`
	PhysicalID types.String `tfsdk:"physical_id"`
	Status     string       `tfsdk:"status"`
}

func (*DataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "heat_stack"
}

func (*DataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads a stack as it is now, without waiting for an action in progress.",
		Attributes: map[string]schema.Attribute{
			"id": schema.StringAttribute{Optional: true, Computed: true, MarkdownDescription: "The stack's id. Give this or `name`."},
			"name": schema.StringAttribute{
				Optional: true, Computed: true, MarkdownDescription: "The stack's name. Give this or `id`.",
				Validators: []validator.String{tf.OrElse("id")},
			},
			"description":   tf.DataString("The template's description."),
			"status":        tf.DataString("Heat's status, such as `CREATE_COMPLETE`."),
			"status_reason": tf.DataString("Heat's reason for the status. That for a failure is withheld if it could quote a hidden parameter."),
			"tags":          schema.SetAttribute{Computed: true, ElementType: types.StringType, MarkdownDescription: "The tags, without the provider's own."},
			"outputs": schema.DynamicAttribute{
				Computed: true, MarkdownDescription: "An object of the stack's outputs, each in its own shape. One that fails is null.",
			},
			"resources": schema.MapNestedAttribute{
				Computed: true, MarkdownDescription: "The stack's resources by name.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"type":        tf.DataString("The type, as the template gives it."),
					"physical_id": tf.DataString("The id of what the resource made, if any. For a nested stack it is an `id` for this data source."),
					"status":      tf.DataString("The resource's status."),
				}},
			},
		},
	}
}

func (d *DataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	const summary = "Cannot read the stack"
	diags := &resp.Diagnostics
	var model dataSourceModel
	diags.Append(req.Config.Get(ctx, &model)...)
	if diags.HasError() {
		return
	}
	found, err := d.Stacks.Show(ctx, cmp.Or(model.ID.ValueString(), model.Name.ValueString()))
	if tf.Failed(diags, summary, err) {
		return
	}
	resources, err := d.Heat.StackResources(ctx, found.StackRef, false)
	if tf.Failed(diags, summary, err) {
		return
	}
	model = dataSourceModel{
		ID: types.StringValue(found.ID), Name: types.StringValue(found.Name), Description: types.StringValue(found.Description),
		Status: types.StringValue(string(found.Status)), StatusReason: types.StringValue(found.StatusReason),
		Tags: tf.StringSetValue(stack.OwnTags(found.Tags)), Outputs: outputsValue(found.Name, found.Status, found.Outputs, diags),
		Resources: map[string]memberModel{},
	}
	for _, member := range resources {
		model.Resources[member.Name] = memberModel{member.Type, tf.OptionalString(member.PhysicalID), string(member.Status)}
	}
	diags.Append(resp.State.Set(ctx, model)...)
}
