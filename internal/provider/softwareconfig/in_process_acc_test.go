//go:build acceptance

package softwareconfig_test

import (
	"os"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider"
)

// terraform-plugin-testing gives the provider an address that OpenTofu refuses, unless it is told another.
func init() {
	if filepath.Base(os.Getenv("TF_ACC_TERRAFORM_PATH")) == "tofu" {
		_ = os.Setenv("TF_ACC_PROVIDER_HOST", "registry.opentofu.org")
		_ = os.Setenv("TF_ACC_PROVIDER_NAMESPACE", "hashicorp")
	}
}

// providerFactories serves the provider inside the test's own process, for terraform-plugin-testing.
var providerFactories = map[string]func() (tfprotov6.ProviderServer, error){
	"heat": func() (tfprotov6.ProviderServer, error) {
		return provider.NewServer("test")(), nil
	},
}
