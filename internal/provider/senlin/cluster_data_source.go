package senlin

import (
	"cmp"
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
)

// ClusterDataSource is the data source heat_cluster.
type ClusterDataSource struct{ tf.DataSourceBase }

var _ datasource.DataSourceWithConfigure = (*ClusterDataSource)(nil)

type clusterModel struct {
	ID              string                `tfsdk:"id"`
	Name            string                `tfsdk:"name"`
	Status          string                `tfsdk:"status"`
	StatusReason    string                `tfsdk:"status_reason"`
	ProfileID       string                `tfsdk:"profile_id"`
	Size            int64                 `tfsdk:"size"`
	DesiredCapacity int64                 `tfsdk:"desired_capacity"`
	MinSize         int64                 `tfsdk:"min_size"`
	MaxSize         int64                 `tfsdk:"max_size"`
	Bindings        []clusterBindingModel `tfsdk:"bindings"`
}

type clusterBindingModel struct {
	PolicyID   string `tfsdk:"policy_id"`
	PolicyName string `tfsdk:"policy_name"`
	PolicyType string `tfsdk:"policy_type"`
	Enabled    bool   `tfsdk:"enabled"`
}

func (*ClusterDataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = "heat_cluster"
}

func (*ClusterDataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	count := func(description string) schema.Attribute {
		return schema.Int64Attribute{Computed: true, MarkdownDescription: description}
	}
	length := stringvalidator.UTF8LengthBetween(1, senlin.MaxNameLength)
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds a Senlin cluster, with its size, status and policies.",
		Attributes: map[string]schema.Attribute{
			"id": schema.StringAttribute{
				Optional: true, Computed: true, MarkdownDescription: "The cluster's whole id. Give this or `name`.",
				Validators: []validator.String{length, tf.OrElse("name")},
			},
			"name": schema.StringAttribute{
				Optional: true, Computed: true, MarkdownDescription: "The cluster's name, which no other cluster in the project may have. Give this or `id`.",
				Validators: []validator.String{length},
			},
			"status":           tf.DataString("The status, such as `ACTIVE`, `RESIZING`, `WARNING` or `ERROR`."),
			"status_reason":    tf.DataString("Senlin's reason for the status."),
			"profile_id":       tf.DataString("The profile that new nodes are made from."),
			"size":             count("The number of nodes that the cluster has."),
			"desired_capacity": count("The number of nodes that it should have."),
			"min_size":         count("The fewest nodes that it may have."),
			"max_size":         count("The most nodes that it may have, or -1 for no limit."),
			"bindings": schema.ListNestedAttribute{
				Computed: true, MarkdownDescription: "The attached policies, in order of name.",
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"policy_id":   tf.DataString("The policy's id."),
					"policy_name": tf.DataString("The policy's name."),
					"policy_type": tf.DataString("The policy's type with its version."),
					"enabled":     schema.BoolAttribute{Computed: true, MarkdownDescription: "Whether the cluster obeys the policy."},
				}},
			},
		},
	}
}

func (d *ClusterDataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	var id, name types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("id"), &id)...)
	if resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("name"), &name)...); resp.Diagnostics.HasError() {
		return
	}
	cluster, bindings, err := d.Policies.Cluster(ctx, cmp.Or(id.ValueString(), name.ValueString()))
	if tf.Failed(&resp.Diagnostics, "Cannot read the cluster", err) {
		return
	}
	model := clusterModel{
		ID: cluster.ID, Name: cluster.Name, Status: cluster.Status, StatusReason: cluster.StatusReason, ProfileID: cluster.ProfileID,
		Size: int64(len(cluster.NodeIDs)), DesiredCapacity: cluster.DesiredCapacity, MinSize: cluster.MinSize, MaxSize: cluster.MaxSize,
		Bindings: make([]clusterBindingModel, len(bindings)),
	}
	for i, binding := range bindings {
		model.Bindings[i] = clusterBindingModel{binding.PolicyID, binding.PolicyName, binding.PolicyType, binding.Enabled}
	}
	resp.Diagnostics.Append(resp.State.Set(ctx, model)...)
}
