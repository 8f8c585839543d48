package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
)

func policyCatalog() catalog {
	shared := &policy.Coordinator{}
	return catalog{
		resources:   []func() resource.Resource{func() resource.Resource { return &clusterPolicyResource{shared: shared} }},
		dataSources: []func() datasource.DataSource{func() datasource.DataSource { return &clusterDataSource{shared: shared} }},
	}
}
