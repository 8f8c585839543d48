//go:build acceptance

package provider_test

import (
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider"
)

// providerFactories serves the provider inside the test's own process, for terraform-plugin-testing.
var providerFactories = map[string]func() (tfprotov6.ProviderServer, error){
	"heat": func() (tfprotov6.ProviderServer, error) {
		return providerserver.NewProtocol6WithError(provider.New("test")())()
	},
}
