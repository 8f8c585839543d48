// Command terraform-provider-heat is the Terraform plugin.
package main

import (
	"flag"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/provider"
)

// version is set by the linker.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "run for a debugger, and print how to attach Terraform")
	flag.Parse()
	silenceUnreadLogs()
	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	if err := tf6server.Serve("registry.terraform.io/terraformproviderheat/heat", provider.NewServer(version), options...); err != nil {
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
