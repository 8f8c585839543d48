package node

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"golang.org/x/text/unicode/norm"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/oneoff"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// FileResource is the ephemeral resource heat_node_file.
type FileResource struct{ *tf.Services }

var _ ephemeral.EphemeralResourceWithConfigure = (*FileResource)(nil)

type fileModel struct {
	ServerID      types.String  `tfsdk:"server_id"`
	InstanceID    types.String  `tfsdk:"instance_id"`
	Path          types.String  `tfsdk:"path"`
	After         types.Dynamic `tfsdk:"after"`
	Timeout       types.String  `tfsdk:"timeout"`
	Content       types.String  `tfsdk:"content"`
	ContentBase64 types.String  `tfsdk:"content_base64"`
	SHA256        types.String  `tfsdk:"sha256"`
}

func (r *FileResource) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = "heat_node_file"
}

func (r *FileResource) Configure(_ context.Context, req ephemeral.ConfigureRequest, _ *ephemeral.ConfigureResponse) {
	r.Services, _ = req.ProviderData.(*tf.Services)
}

func (r *FileResource) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	secret := func(description string) schema.StringAttribute {
		return schema.StringAttribute{Computed: true, Sensitive: true, MarkdownDescription: description}
	}
	resp.Schema = schema.Schema{
		MarkdownDescription: fmt.Sprintf("Reads a file of up to %d KiB from a node's machine, such as a join token or a kubeconfig. ", wire.MaxReadBytes>>10) +
			"The agent seals it to a key that only the running provider has, so it is not readable in the plan, state, Heat or the object store. " +
			"Needs Terraform 1.10 or OpenTofu 1.11. See [Passing secrets](../guides/secrets-between-servers.md).\n\n" +
			"~> A plan reads the file too, so it needs the machine to be up. With only the `reader` role it reads nothing, and the content is unknown.",
		Attributes: map[string]schema.Attribute{
			"server_id": schema.StringAttribute{Required: true, Validators: tf.HeatName(), MarkdownDescription: "The id of a `heat_node`."},
			"instance_id": schema.StringAttribute{
				Optional: true, Validators: tf.HeatName(),
				MarkdownDescription: "The machine's id as cloud-init knows it, which on Nova is the server's. Without it, any machine with the node's user data may answer.",
			},
			"path": schema.StringAttribute{
				Required: true, Validators: []validator.String{tf.CheckedBy("an absolute path", oneoff.CheckPath)},
				MarkdownDescription: "The absolute path of a regular file. A link on the way that belongs to a user other than root must lead to a file of that user's.",
			},
			"after": schema.DynamicAttribute{
				Optional: true,
				MarkdownDescription: "Any value. While it is unknown, the read waits for the apply. Give it the `status` of the deployment that writes the file, " +
					"or the `id` of a `heat_node_ready` if cloud-init does.",
			},
			"timeout": schema.StringAttribute{
				Optional: true, Validators: []validator.String{tf.DurationBetween(5*time.Second, 24*time.Hour)},
				MarkdownDescription: fmt.Sprintf("How long the machine has to answer, from `5s` to `24h`. Default: `%s` and twice the node's `poll_interval`.", oneoff.DefaultReadTimeout),
			},
			"content": secret("The file as text, with any final newline. Null if Terraform could not hold it unchanged: " +
				"if it is not UTF-8, or not in Unicode's composed form (NFC)."),
			"content_base64": secret("The file's bytes, in base64."),
			"sha256":         secret("The file's SHA-256 digest, in hex."),
		},
	}
}

func (r *FileResource) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	var model fileModel
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	scope, err := r.Cloud.Scope(ctx)
	if scope.ReadOnly {
		r.Reader.NoteMissed()
	}
	if scope.ReadOnly || errors.Is(err, openstack.ErrSettingsUnknown) { // a plan; the apply opens it again
		model.Content, model.ContentBase64, model.SHA256 = types.StringUnknown(), types.StringUnknown(), types.StringUnknown()
		resp.Diagnostics.Append(resp.Result.Set(ctx, model)...)
		return
	}
	if tf.Failed(&resp.Diagnostics, "Cannot sign in to OpenStack", err) {
		return
	}
	content, err := oneoff.ReadFile(ctx, r.Nodes.Channels(), oneoff.File{
		ServerID: model.ServerID.ValueString(), InstanceID: model.InstanceID.ValueString(), Path: model.Path.ValueString(), Timeout: tf.Duration(model.Timeout),
	})
	switch {
	case errors.Is(err, channel.ErrGone):
		err = fmt.Errorf("server_id %s is not the id of a heat_node in this project; the server's own id goes in instance_id", model.ServerID)
	case errors.Is(err, oneoff.ErrNoAnswer):
		err = fmt.Errorf("%w To plan without it, give the heat_node_file `count = 0` for now and use it as `one(ephemeral.heat_node_file.NAME[*].content)`, "+
			"or plan only what does not use it with `terraform plan -target=ADDRESS`. To destroy everything, `terraform destroy -refresh=false` needs no read", err)
	case openstack.HasStatus(err, http.StatusForbidden) || openstack.HasStatus(err, http.StatusUnauthorized): // RadosGW gives the second
		err = fmt.Errorf("reading a file takes the right to write to the node's container, even in a plan: %w", err)
	}
	if tf.Failed(&resp.Diagnostics, "Cannot read "+model.Path.String()+" from the node", err) {
		return
	}
	model.setContent(content)
	if model.Content.IsNull() && utf8.Valid(content) {
		resp.Diagnostics.AddWarning("The content of "+model.Path.String()+" is null",
			"Terraform would change the file's text, as it puts all text in Unicode's composed form (NFC). content_base64 has the exact bytes.")
	}
	resp.Diagnostics.Append(resp.Result.Set(ctx, model)...)
}

func (m *fileModel) setContent(content []byte) {
	m.Content = types.StringNull()
	if utf8.Valid(content) && norm.NFC.IsNormal(content) {
		m.Content = types.StringValue(string(content))
	}
	m.ContentBase64 = types.StringValue(base64.StdEncoding.EncodeToString(content))
	m.SHA256 = types.StringValue(fmt.Sprintf("%x", sha256.Sum256(content)))
}
