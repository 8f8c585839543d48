package stack

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// TemplateDataSource is the data source heat_template.
type TemplateDataSource struct{}

type templateModel struct {
	Path             string       `tfsdk:"path"`
	EnvironmentPaths []string     `tfsdk:"environment_paths"`
	Template         types.String `tfsdk:"template"`
	Files            types.Map    `tfsdk:"files"`
	Environment      types.String `tfsdk:"environment"`
}

func (TemplateDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "heat_template"
}

func (TemplateDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Reads a template from disk, with its environment files and every file that they refer to, for `heat_stack`. It needs no cloud.",
		Attributes: map[string]schema.Attribute{
			"path": schema.StringAttribute{
				Required: true, MarkdownDescription: "The top template, in YAML or JSON.",
				Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"environment_paths": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Environment files, merged in order as `openstack stack create -e` has them merged. Later files win.",
				Validators:          []validator.List{listvalidator.NoNullValues(), listvalidator.ValueStringsAre(stringvalidator.LengthAtLeast(1))},
			},
			"template": tf.DataString("The template as JSON. It refers to files by their keys in `files`."),
			"files": schema.MapAttribute{
				Computed: true, ElementType: types.StringType,
				MarkdownDescription: "The nested templates and `get_file` contents, by their paths below the template's directory.",
			},
			"environment": schema.StringAttribute{
				Computed: true, Sensitive: true,
				MarkdownDescription: "The merged environment as JSON, or empty. State holds it, with any passwords in it.",
			},
		},
	}
}

func (TemplateDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model templateModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	tree, err := hot.ReadTree(model.Path, model.EnvironmentPaths)
	if tf.Failed(&resp.Diagnostics, "Cannot read the template", err) {
		return
	}
	if len(tree.Warnings) > 0 {
		resp.Diagnostics.AddWarning("The template's files may not do what they say", tf.JoinWarnings(tree.Warnings))
	}
	model.Template, model.Files, model.Environment = types.StringValue(tree.Template), tf.StringMapValue(tree.Files), types.StringValue(tree.Environment)
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
