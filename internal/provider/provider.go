// Package provider holds the provider block and the list of types. The packages below it hold each type's schema, plan
// logic and diagnostics. None of them makes an HTTP request of its own.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/provider"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/nova"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/swiftstore"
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
	resp.Diagnostics.Append(req.Config.Get(ctx, &model)...)
	if resp.Diagnostics.HasError() {
		return
	}
	options := model.options(req.Config)
	options.UserAgent = "terraform-provider-heat/" + p.version
	cloud := openstack.NewCloud(options)
	owner, heatClient := model.Owner.ValueString(), heat.New(cloud)
	nodes := node.New(node.Config{
		Store: swiftstore.New(cloud, model.NodeObjectStoreURL.ValueString()), Heat: heatClient, Nova: nova.New(cloud), Cloud: cloud,
		Owner: owner, AllowHTTP: model.AllowHTTP.ValueBool(),
	})
	configs := softwareconfig.New(heatClient)
	shared := &tf.Services{
		Version: p.version, Cloud: cloud, Heat: heatClient, Nodes: nodes, Configs: configs, Files: nodes.Files(),
		Deployer: deployment.New(heatClient, configs, nodes.Channels(), owner),
		Stacks:   stack.Manager{Heat: heatClient, Owner: owner, Claims: new(openstack.Claims), Names: new(keyed.Locks)},
		Policies: policy.NewManager(cloud, new(policy.Coordinator)),
	}
	shared.Deployer.Files = shared.Files
	shared.Deployer.IgnoreRebuilds = tf.IsSet(model.DetectRebuilds) && !model.DetectRebuilds.ValueBool()
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = shared, shared, shared
	resp.ActionData, resp.EphemeralResourceData = shared, shared
}
