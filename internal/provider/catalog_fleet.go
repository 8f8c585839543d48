package provider

import "github.com/hashicorp/terraform-plugin-framework/resource"

func fleetCatalog() catalog {
	return catalog{
		resources: []func() resource.Resource{func() resource.Resource { return &deploymentGroupResource{} }},
	}
}
