package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

func (*heatProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &nodeResource{} },
		func() resource.Resource { return &softwareConfigResource{} },
		func() resource.Resource { return &deploymentResource{} },
		func() resource.Resource { return &deploymentGroupResource{} },
		newCloudConfigResource,
		newMultipartResource,
		func() resource.Resource { return &stackResource{} },
		func() resource.Resource { return &clusterPolicyResource{} },
	}
}

func (*heatProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &agentDataSource{} },
		func() datasource.DataSource { return &nodeDataSource{} },
		func() datasource.DataSource { return &softwareConfigDataSource{} },
		func() datasource.DataSource { return templateDataSource{} },
		func() datasource.DataSource { return &stackDataSource{} },
		func() datasource.DataSource { return &clusterDataSource{} },
	}
}

func (*heatProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{newCloudConfigFunction, newMultipartFunction}
}

func (*heatProvider) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{func() list.ListResource { return &stackList{} }}
}
