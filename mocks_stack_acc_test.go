//go:build acceptance

package main

import (
	"os"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccStacksWithMocks(t *testing.T) {
	t.Parallel()
	read := func(name string) string {
		text, err := os.ReadFile(name)
		acctest.Must(t, err)
		return string(text)
	}
	w := acctest.NewWorkspace(t)
	w.Write(`
data "heat_template" "shop" { path = "heat/shop.yaml" }
resource "heat_stack" "shop" {
  name        = "shop"
  template    = data.heat_template.shop.template
  files       = data.heat_template.shop.files
  environment = data.heat_template.shop.environment
  parameters  = { workers = 3 }
}
data "heat_stack" "other" { name = "other" }
output "url" { value = lookup(heat_stack.shop.outputs, "url", "none") }
output "other" { value = lookup(data.heat_stack.other.outputs, "url", "none") }`)
	mocks := "mock_provider \"heat\" {\n" + read("examples/testing/mocks/heat.tfmock.hcl") + "}\n"
	w.WriteFile("lookup.tftest.hcl", mocks+`
run "lookup" {
  assert {
    condition     = output.url == "none" && output.other == "none"
    error_message = "A mocked stack has no outputs."
  }
}`)
	w.WriteFile("override.tftest.hcl", mocks+`
override_resource {
  target = heat_stack.shop
  values = { outputs = { url = "http://shop", workers = ["a"] } }
}
run "override" {
  assert {
    condition     = output.url == "http://shop" && heat_stack.shop.outputs.workers[0] == "a"
    error_message = "The outputs are the given ones."
  }
}`)
	acctest.Contains(t, w.Run(0, "test"), "2 passed, 0 failed")
}
