// Command terraform-provider-heat is the Terraform plugin.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider"
)

// version is set by the linker.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "run for a debugger, and print how to attach Terraform")
	flag.Parse()
	silenceUnreadLogs()
	err := providerserver.Serve(context.Background(), provider.New(version), providerserver.ServeOpts{
		Address: "registry.terraform.io/terraformproviderheat/heat",
		Debug:   *debug,
	})
	if err != nil {
		log.Fatal(err)
	}
}

// silenceUnreadLogs stops the plugin libraries from writing a trace line for every attribute, which Terraform would
// parse and throw away. That is about half the work of a large plan.
func silenceUnreadLogs() {
	if !slices.ContainsFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "TF_LOG") }) {
		_ = os.Setenv("TF_LOG_SDK", "off") // a failure only costs time
	}
}
