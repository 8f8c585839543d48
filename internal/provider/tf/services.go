// Package tf holds what the provider's types share: the conversion of Terraform values, attributes, validators, plan
// modifiers, diagnostics, private state, and the services of a provider block.
package tf

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deletes"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/filestore"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/project"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/stack"
)

// Services is what one provider block gives its resources.
type Services struct {
	Version  string
	Cloud    *openstack.Cloud
	Heat     *heat.Client
	Nodes    *node.Nodes
	Configs  *softwareconfig.Configs
	Files    *filestore.Store
	Deployer *deployment.Deployer
	Reader   *project.Reader
	Stacks   stack.Manager
	Deletes  deletes.Counter
	Policies *policy.Manager
	// DeletedStacks has the names of the stacks that a refresh found deleted, or partly so. Terraform does not tell the plan that follows.
	DeletedStacks sync.Map
	// Refreshed has, as its keys, the ids of the deployments that this provider block has read.
	Refreshed sync.Map
	// HasNodes is set once it has been asked to read or plan a node that is in state.
	HasNodes atomic.Bool
}

// ResourceBase gives a resource or list resource its services. They are nil during validation.
type ResourceBase struct{ *Services }

func (r *ResourceBase) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.Services, _ = req.ProviderData.(*Services)
}

// DataSourceBase gives a data source its services. They are nil during validation.
type DataSourceBase struct{ *Services }

func (d *DataSourceBase) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.Services, _ = req.ProviderData.(*Services)
}
