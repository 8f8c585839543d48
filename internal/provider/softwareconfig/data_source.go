package softwareconfig

import (
	"context"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

// DataSource is the data source heat_software_config.
type DataSource struct{ tf.DataSourceBase }

func (d *DataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "heat_software_config"
}

func (d *DataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "A software config that exists in Heat. A lookup by name passes over the copies that deployments make of it.\n\n" +
			"~> State holds the config in plain text. One that is read by id may be a deployment's copy, with its input values and signed URLs.",
		Attributes: tf.WithLookup("config", map[string]schema.Attribute{
			"group":   tf.DataString("The hook that runs the config."),
			"config":  schema.DynamicAttribute{Computed: true, MarkdownDescription: "Text, or an object."},
			"inputs":  schema.DynamicAttribute{Computed: true, MarkdownDescription: "The inputs by name, as the resource takes them; null for none."},
			"outputs": schema.DynamicAttribute{Computed: true, MarkdownDescription: "The outputs by name, as the resource takes them; null for none."},
			"options": schema.DynamicAttribute{Computed: true, MarkdownDescription: "The hook's settings; null for none."},
		}),
	}
}

func (d *DataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	const summary = "Cannot read the software config"
	var model configModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	id := model.ID.ValueString()
	if id == "" {
		ids, err := d.Configs.Find(ctx, model.Name.ValueString())
		switch {
		case tf.Failed(&resp.Diagnostics, summary, err):
			return
		case len(ids) == 0:
			resp.Diagnostics.AddError(summary, fmt.Sprintf("The project has no software config named %s.", model.Name))
			return
		case len(ids) > 1:
			resp.Diagnostics.AddError(summary, fmt.Sprintf("%d software configs are named %s. Give the id of one, newest first:\n\n%s",
				len(ids), model.Name, terminal.Indent(strings.Join(ids, "\n"))))
			return
		}
		id = ids[0]
	}
	source, err := d.Configs.Read(ctx, id)
	if !tf.Failed(&resp.Diagnostics, summary, err) {
		model.refresh(source)
		resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
	}
}
