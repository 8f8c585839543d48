// Package provider holds the schemas, plan logic and diagnostics. It makes no HTTP request of its own.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deploy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
)

type heatProvider struct {
	version string
	catalog catalog
}

var (
	_ provider.ProviderWithFunctions     = (*heatProvider)(nil)
	_ provider.ProviderWithListResources = (*heatProvider)(nil)
)

// catalog lists the types that the provider serves.
type catalog struct {
	resources     []func() resource.Resource
	dataSources   []func() datasource.DataSource
	functions     []func() function.Function
	listResources []func() list.ListResource
}

// New returns the provider's constructor.
func New(version string) func() provider.Provider {
	var all catalog
	for _, family := range []catalog{deploymentCatalog(), fleetCatalog(), cloudInitCatalog(), stackCatalog(), policyCatalog()} {
		all.resources = append(all.resources, family.resources...)
		all.dataSources = append(all.dataSources, family.dataSources...)
		all.functions = append(all.functions, family.functions...)
		all.listResources = append(all.listResources, family.listResources...)
	}
	return func() provider.Provider { return &heatProvider{version, all} }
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
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = shared, shared, shared
}

func (p *heatProvider) Resources(context.Context) []func() resource.Resource {
	return p.catalog.resources
}

func (p *heatProvider) DataSources(context.Context) []func() datasource.DataSource {
	return p.catalog.dataSources
}

func (p *heatProvider) Functions(context.Context) []func() function.Function {
	return p.catalog.functions
}

func (p *heatProvider) ListResources(context.Context) []func() list.ListResource {
	return p.catalog.listResources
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
