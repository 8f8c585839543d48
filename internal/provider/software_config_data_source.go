package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
)

type softwareConfigDataSource struct{ dataSourceBase }

func (d *softwareConfigDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "heat_software_config"
}

func (d *softwareConfigDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A software config that exists in Heat. A lookup by name passes over the copies that deployments make of it.\n\n" +
			"~> State holds the config in plain text. One that is read by id may be a deployment's copy, with its input values and signed URLs.",
		Attributes: withLookup("config", map[string]schema.Attribute{
			"group":   schema.StringAttribute{Computed: true, MarkdownDescription: "The hook that runs the config."},
			"config":  schema.DynamicAttribute{Computed: true, MarkdownDescription: "Text, or an object."},
			"inputs":  schema.DynamicAttribute{Computed: true, MarkdownDescription: "The inputs by name, as the resource takes them; null for none."},
			"outputs": schema.DynamicAttribute{Computed: true, MarkdownDescription: "The outputs by name, as the resource takes them; null for none."},
			"options": schema.DynamicAttribute{Computed: true, MarkdownDescription: "The hook's settings; null for none."},
		}),
	}
}

func (d *softwareConfigDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	const summary = "Cannot read the software config"
	var model softwareConfigModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	id := model.ID.ValueString()
	if id == "" {
		ids, err := d.deployer.FindSources(ctx, model.Name.ValueString())
		switch {
		case failed(&resp.Diagnostics, summary, err):
			return
		case len(ids) == 0:
			resp.Diagnostics.AddError(summary, fmt.Sprintf("The project has no software config named %s.", model.Name))
			return
		case len(ids) > 1:
			resp.Diagnostics.AddError(summary, fmt.Sprintf("%d software configs are named %s. Give the id of one, newest first:\n\n%s",
				len(ids), model.Name, deploy.Indent(strings.Join(ids, "\n"))))
			return
		}
		id = ids[0]
	}
	source, err := d.deployer.ReadSource(ctx, id)
	if !failed(&resp.Diagnostics, summary, err) {
		model.refresh(source)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}
