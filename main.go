// Command terraform-provider-heat is the Terraform plugin.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider"
)

// version is set by the linker.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "run for a debugger, and print how to attach Terraform")
	flag.Parse()
	err := providerserver.Serve(context.Background(), provider.New(version), providerserver.ServeOpts{
		Address: "registry.terraform.io/terraformproviderheat/heat",
		Debug:   *debug,
	})
	if err != nil {
		log.Fatal(err)
	}
}
