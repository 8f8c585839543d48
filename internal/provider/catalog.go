package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	actions "github.com/terraformproviderheat/terraform-provider-heat/internal/provider/action"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/deployment"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/senlin"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/softwareconfig"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/stack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/userdata"
)

func (*heatProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &node.Resource{} },
		func() resource.Resource { return &node.ReadyResource{} },
		func() resource.Resource { return &softwareconfig.Resource{} },
		func() resource.Resource { return &deployment.Resource{} },
		func() resource.Resource { return &deployment.GroupResource{} },
		userdata.NewCloudConfigResource,
		userdata.NewMultipartResource,
		func() resource.Resource { return &stack.Resource{} },
		func() resource.Resource { return &senlin.PolicyResource{} },
	}
}

func (*heatProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &node.AgentDataSource{} },
		func() datasource.DataSource { return &node.DataSource{} },
		func() datasource.DataSource { return &softwareconfig.DataSource{} },
		func() datasource.DataSource { return stack.TemplateDataSource{} },
		func() datasource.DataSource { return &stack.DataSource{} },
		func() datasource.DataSource { return &senlin.ClusterDataSource{} },
	}
}

func (*heatProvider) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return &node.FileResource{} }}
}

func (*heatProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{userdata.NewCloudConfigFunction, userdata.NewMultipartFunction}
}

func (*heatProvider) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{func() list.ListResource { return &stack.ListResource{} }}
}

func (*heatProvider) Actions(context.Context) []func() action.Action {
	return []func() action.Action{func() action.Action { return &actions.Run{} }}
}
