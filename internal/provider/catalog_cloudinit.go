package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

func cloudInitCatalog() catalog {
	return catalog{
		resources: []func() resource.Resource{newCloudConfigResource, newMultipartResource},
		functions: []func() function.Function{newCloudConfigFunction, newMultipartFunction},
	}
}
