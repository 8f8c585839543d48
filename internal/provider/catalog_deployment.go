package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

func deploymentCatalog() catalog {
	return catalog{
		resources: []func() resource.Resource{
			func() resource.Resource { return &softwareConfigResource{} },
			func() resource.Resource { return &nodeResource{} },
			func() resource.Resource { return &deploymentResource{} },
		},
		dataSources: []func() datasource.DataSource{
			func() datasource.DataSource { return &agentDataSource{} },
			func() datasource.DataSource { return &softwareConfigDataSource{} },
			func() datasource.DataSource { return &nodeDataSource{} },
		},
	}
}
