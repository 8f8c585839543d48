// Package provider holds the schemas, plan logic and diagnostics. It makes no HTTP request of its own.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
)

type heatProvider struct{ version string }

var (
	_ provider.ProviderWithFunctions     = (*heatProvider)(nil)
	_ provider.ProviderWithListResources = (*heatProvider)(nil)
)

// New returns the provider's constructor.
func New(version string) func() provider.Provider {
	return func() provider.Provider { return &heatProvider{version} }
}

func (p *heatProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "heat", p.version
}

func (p *heatProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var model providerModel
	if resp.Diagnostics.Append(req.Config.Get(ctx, &model)...); resp.Diagnostics.HasError() {
		return
	}
	options := model.options(req.Config)
	options.UserAgent = "terraform-provider-heat/" + p.version
	cloud := openstack.NewCloud(options)
	shared := &services{version: p.version, cloud: cloud, owner: model.Owner.ValueString(), heat: heat.New(cloud)}
	shared.nodes = node.New(cloud, shared.heat, swift.New(cloud, model.NodeObjectStoreURL.ValueString()), shared.owner)
	shared.deployer = deploy.New(shared.heat, shared.nodes, shared.owner)
	shared.deployer.IgnoreRebuilds = isSet(model.DetectRebuilds) && !model.DetectRebuilds.ValueBool()
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = shared, shared, shared
}

// services is what one provider block gives its resources.
type services struct {
	version string
	cloud   *openstack.Cloud
	// owner marks what this provider block creates; empty for none.
	owner       string
	heat        *heat.Client
	nodes       *node.Nodes
	deployer    *deploy.Deployer
	stackClaims openstack.Claims
	stackNames  keyed.Locks
	deletes     deletes
	clusters    policy.Coordinator
}

// resourceBase gives a resource or list resource its services. They are nil during validation.
type resourceBase struct{ *services }

func (r *resourceBase) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.services, _ = req.ProviderData.(*services)
}

// dataSourceBase gives a data source its services. They are nil during validation.
type dataSourceBase struct{ *services }

func (d *dataSourceBase) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.services, _ = req.ProviderData.(*services)
}
