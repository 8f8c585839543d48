package softwareconfig

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/fileset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/terminal"
)

const cannotRead = "Cannot read the software config"

// DataSource is the data source heat_software_config.
type DataSource struct{ tf.DataSourceBase }

type dataModel struct {
	configModel
	RunAs          types.String `tfsdk:"run_as"`
	WorkingDir     types.String `tfsdk:"working_dir"`
	Check          types.String `tfsdk:"check"`
	CheckInterval  types.String `tfsdk:"check_interval"`
	HealthyTimeout types.String `tfsdk:"healthy_timeout"`
	FileDigests    types.Map    `tfsdk:"file_digests"`
	FilesSHA256    types.String `tfsdk:"files_sha256"`
}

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

			"run_as":          tf.DataString("The user that the config runs as; null for the agent's own."),
			"working_dir":     tf.DataString("The directory that it starts in; null for the default."),
			"check":           tf.DataString("The script that looks for drift; null for none."),
			"check_interval":  tf.DataString("How often `check` runs; null for the default."),
			"healthy_timeout": tf.DataString("How long a run waits for `check` to pass; null if it does not wait."),
			// A stored config does not say which of its files were given as content, which could be guessed against these.
			"files_sha256": schema.StringAttribute{
				Computed: true, Sensitive: true, MarkdownDescription: "One SHA-256 for all of its files; null for a config without `files`.",
			},
			"file_digests": schema.MapAttribute{
				Computed: true, Sensitive: true, ElementType: types.StringType,
				MarkdownDescription: "The SHA-256 of each of its files, by path, but for those that hold an `input`; null for a config without `files`.",
			},
		}),
	}
}

func (d *DataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model dataModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	id := model.ID.ValueString()
	if id == "" {
		ids, err := d.Configs.Find(ctx, model.Name.ValueString())
		switch {
		case tf.Failed(&resp.Diagnostics, cannotRead, err):
			return
		case len(ids) == 0:
			resp.Diagnostics.AddError(cannotRead, fmt.Sprintf("The project has no software config named %s.", model.Name))
			return
		case len(ids) > 1:
			resp.Diagnostics.AddError(cannotRead, fmt.Sprintf("%d software configs are named %s. Give the id of one, newest first:\n\n%s",
				len(ids), model.Name, terminal.Indent(strings.Join(ids, "\n"))))
			return
		}
		id = ids[0]
	}
	source, err := d.Configs.Read(ctx, id)
	if tf.Failed(&resp.Diagnostics, cannotRead, err) {
		return
	}
	var extras tf.Extras
	extras.Import(source.Extras())
	digest := source.Extras().Files
	model.FilesSHA256, model.FileDigests = tf.OptionalString(digest), types.MapNull(types.StringType)
	if digest != "" {
		model.FileDigests = d.fileDigests(ctx, source.Name, filestore.Ref{Owner: filestore.ConfigOwner(id), Manifest: digest}, &resp.Diagnostics)
	}
	model.refresh(source)
	model.RunAs, model.WorkingDir = extras.RunAs, extras.WorkingDir
	model.Check, model.CheckInterval = extras.Check, extras.CheckInterval
	model.HealthyTimeout = extras.HealthyTimeout
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

func (d *DataSource) fileDigests(ctx context.Context, name string, files filestore.Ref, diags *diag.Diagnostics) types.Map {
	manifest, err := d.Files.ManifestOf(ctx, files)
	if d.Reader.Refused(ctx, err) { // a saved plan would keep whatever stood in for the digests, and apply that
		err = fmt.Errorf("the config %q has files, whose digests the role %q may not read, and a data source has no state to fall back on. "+
			"For read-only plans, take the config's id from a variable or from the outputs of its own state.\n\nThe cause: %w", name, openstack.ReaderRole, err)
	}
	if errors.Is(err, filestore.ErrMissing) { // an error would stop the apply that mends it
		warnLost(name, diags)
	} else {
		tf.Failed(diags, cannotRead, err)
	}
	return tf.StringMapValue(fileset.Digests(manifest))
}
