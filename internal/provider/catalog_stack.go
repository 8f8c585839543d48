package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

func stackCatalog() catalog {
	return catalog{
		resources: []func() resource.Resource{func() resource.Resource { return &stackResource{} }},
		dataSources: []func() datasource.DataSource{
			func() datasource.DataSource { return &stackDataSource{} },
			func() datasource.DataSource { return templateDataSource{} },
		},
		listResources: []func() list.ListResource{func() list.ListResource { return &stackList{} }},
	}
}
