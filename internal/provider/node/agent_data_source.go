package node

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/atomicfile"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// AgentDataSource is the data source heat_agent.
type AgentDataSource struct{ tf.DataSourceBase }

type agentModel struct {
	Arch       types.String `tfsdk:"arch"`
	OutputPath types.String `tfsdk:"output_path"`
	URL        types.String `tfsdk:"url"`
	Version    types.String `tfsdk:"version"`
	SHA256     types.String `tfsdk:"sha256"`
	Size       types.Int64  `tfsdk:"size"`
	Artifact   types.String `tfsdk:"artifact"`
	BootScript types.String `tfsdk:"boot_script"`
}

func (d *AgentDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "heat_agent"
}

func (d *AgentDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The node agent that is built into this provider: one static Linux binary. It needs no cloud and no credentials.",
		Attributes: map[string]schema.Attribute{
			"arch": schema.StringAttribute{
				Optional: true, Computed: true, MarkdownDescription: "The machine's architecture: `amd64` (the default) or `arm64`.",
				Validators: []validator.String{stringvalidator.OneOf(artifact.Architectures...)},
			},
			"output_path": schema.StringAttribute{
				Optional: true, MarkdownDescription: "A file to write the binary to, for a mirror or an image. Missing directories are made.",
				Validators: []validator.String{stringvalidator.LengthAtLeast(1)},
			},
			"url": schema.StringAttribute{
				Optional: true, MarkdownDescription: "Where you serve this binary, for `boot_script`.",
				Validators: []validator.String{tf.HTTPURL()},
			},
			"version":  tf.DataString("The agent's version, which is the provider's."),
			"sha256":   tf.DataString("The binary's SHA-256 digest, in hex."),
			"size":     schema.Int64Attribute{Computed: true, MarkdownDescription: "The binary's size in bytes."},
			"artifact": tf.DataString("A short reference by digest, for the `agent` of `heat_node`."),
			"boot_script": schema.StringAttribute{
				Computed: true,
				MarkdownDescription: "A cloud-init part for servers that a Heat template makes. It installs the agent from `url`, or without one starts " +
					"the image's own, and the agent then reads Heat's boot metadata. It changes with the agent's digest.",
			},
		},
	}
}

func (d *AgentDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var model agentModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	if model.Arch.IsNull() {
		model.Arch = types.StringValue(artifact.Architectures[0])
	}
	agent, err := artifact.Load(model.Arch.ValueString())
	if tf.Failed(&resp.Diagnostics, "Cannot load the agent", err) {
		return
	}
	if !model.OutputPath.IsNull() && tf.Failed(&resp.Diagnostics, "Cannot write the agent to output_path", writeExecutable(model.OutputPath.ValueString(), agent.Binary)) {
		return
	}
	model.Version, model.SHA256 = types.StringValue(d.Version), types.StringValue(agent.SHA256)
	model.Size, model.Artifact = types.Int64Value(int64(len(agent.Binary))), types.StringValue(agent.String())
	model.BootScript = types.StringValue(artifact.Boot{AgentURL: model.URL.ValueString(), SHA256: agent.SHA256}.Script())
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}

// writeExecutable replaces a file in one step, and leaves one that is already right untouched.
func writeExecutable(path string, content []byte) error {
	info, err := os.Stat(path)
	exists := err == nil
	if exists && !info.Mode().IsRegular() {
		return errors.New(path + " is not a regular file")
	}
	if exists && info.Size() == int64(len(content)) {
		present, _ := os.ReadFile(path)
		if bytes.Equal(present, content) {
			return nil
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(path, content, atomicfile.Options{Prepare: func(file *os.File) error { return file.Chmod(0o755) }})
}
