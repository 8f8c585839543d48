// Package provider holds the provider block and the list of types. The packages below it hold each type's schema, plan
// logic and diagnostics. None of them makes an HTTP request of its own.
package provider

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/project"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/tf"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

type heatProvider struct {
	version string
	// reader is set by Configure.
	reader atomic.Pointer[project.Reader]
}

var (
	_ provider.ProviderWithFunctions     = (*heatProvider)(nil)
	_ provider.ProviderWithListResources = (*heatProvider)(nil)
)

func newProvider(version string) *heatProvider {
	logging.SendTo(logging.Sink{Debug: tflog.Debug, Info: tflog.Info, Warn: tflog.Warn})
	return &heatProvider{version: version}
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
	reason, err := history.Reason(model.Reason.ValueString())
	if tf.Failed(&resp.Diagnostics, "Invalid reason", err) {
		return
	}
	options := model.options(req.Config)
	options.UserAgent = "terraform-provider-heat/" + p.version
	owner := model.Owner.ValueString()
	opened := project.Open(project.Settings{
		Cloud: options, Owner: owner, Reason: reason, AllowHTTP: model.AllowHTTP.ValueBool(),
		S3: s3Settings(ctx, model.S3, &resp.Diagnostics), NodeObjectStoreURL: model.NodeObjectStoreURL.ValueString(),
	})
	p.reader.Store(opened.Reader)
	shared := &tf.Services{
		Version: p.version, Cloud: opened.Cloud, Heat: opened.Heat, Nodes: opened.Nodes, Configs: opened.Configs, Files: opened.Nodes.Files(),
		Deployer: opened.Deployer, Reader: opened.Reader,
		Stacks:   stack.Manager{Heat: opened.Heat, Owner: owner, Claims: new(openstack.Claims), Names: new(keyed.Locks)},
		Policies: policy.NewManager(opened.Cloud, new(policy.Coordinator)),
	}
	shared.Deployer.IgnoreRebuilds = tf.IsSet(model.DetectRebuilds) && !model.DetectRebuilds.ValueBool()
	resp.ResourceData, resp.DataSourceData, resp.ListResourceData = shared, shared, shared
	resp.ActionData, resp.EphemeralResourceData = shared, shared
}
