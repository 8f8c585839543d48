package userdata

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type cloudConfigFunction struct{}

// NewCloudConfigFunction returns provider::heat::cloud_config.
func NewCloudConfigFunction() function.Function { return cloudConfigFunction{} }

func (cloudConfigFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "cloud_config"
}

func (cloudConfigFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Renders an object as a cloud-config",
		MarkdownDescription: "Returns `#cloud-config` and the object as YAML, with the same bytes as `heat_cloud_config` and in every release. " +
			"Strings that cloud-init would take for another type, such as `no` and `0644`, are quoted. It needs no cloud and no credentials. " +
			"Functions cannot warn, so only the resources point out keys that cloud-init does not know.",
		Parameters: []function.Parameter{function.DynamicParameter{Name: "object", MarkdownDescription: "The cloud-config, as an object or a map."}},
		Return:     function.StringReturn{},
	}
}

func (cloudConfigFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var object types.Dynamic
	resp.Error = req.Arguments.Get(ctx, &object)
	if resp.Error != nil {
		return
	}
	result, err := renderCloudConfig(object)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, textOrUnknown(result.Text))
}
