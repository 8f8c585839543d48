package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider/action"
)

// NewServer returns the constructor of the server that Terraform talks to.
func NewServer(version string) func() tfprotov6.ProviderServer {
	return func() tfprotov6.ProviderServer {
		heat := newProvider(version)
		framework, _ := providerserver.NewProtocol6(heat)().(action.Server) // it has every kind of type
		return action.Wrap(&readerGuard{Server: digestHider{framework}, provider: heat})
	}
}
