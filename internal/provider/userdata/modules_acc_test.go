//go:build acceptance

package userdata_test

import (
	"fmt"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccAPartFromAModuleStaysSensitive(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w := project.Workspace()
	w.WriteFile("account/main.tf", acctest.RequiredProviders+`
variable "password" { sensitive = true }
variable "name" {}
resource "heat_cloud_config" "c" {
  name         = var.name
  cloud_config = { password = var.password }
}
resource "heat_multipart_mime" "inner" { parts = ["#!/bin/echo ${var.password}"] }
output "parts" { value = [heat_cloud_config.c.rendered, heat_multipart_mime.inner.rendered] }`)
	for i, step := range []struct{ password, name string }{{"hunter2", "a"}, {"hunter3", "a"}, {"hunter3", "b"}} {
		w.Write(fmt.Sprintf(`
module "account" {
  source   = "./account"
  password = sensitive(%q)
  name     = %q
}
resource "heat_multipart_mime" "web" { parts = concat(module.account.parts, ["#!/bin/true"]) }`, step.password, step.name))
		if i == 0 {
			w.Run(0, "get")
		}
		acctest.Lacks(t, w.Apply(), "hunter")
		acctest.Lacks(t, w.Run(0, "show"), "hunter")
		w.PlanIsEmpty()
		acctest.Contains(t, storedBundle(t, project, w.Attr("heat_multipart_mime.web", "id")), "password: "+step.password)
		if names := project.ConfigNames(); names != step.name+" multipart-mime multipart-mime" {
			t.Fatalf("Heat has the configs %s", names)
		}
	}
	acctest.Lacks(t, w.Destroy(), "hunter")
}

// Terraform drops a schema's sensitive marks in the plan of a forced replacement, so the guide has the module say it again.
func TestAccTheGuidesPartStaysSensitiveWhenItIsReplaced(t *testing.T) {
	t.Parallel()
	w := acctest.NewProject(t).Workspace()
	w.WriteFile("account/main.tf", acctest.RequiredProviders+`
variable "password" { sensitive = true }
resource "heat_cloud_config" "c" { cloud_config = { password = var.password } }
output "parts" { value = [sensitive(heat_cloud_config.c.rendered)] }`)
	for i, password := range []string{"hunter2", "hunter3"} {
		w.Write(fmt.Sprintf(`
module "account" {
  source   = "./account"
  password = sensitive(%q)
}
resource "heat_multipart_mime" "web" { parts = concat(module.account.parts, ["#!/bin/true"]) }`, password))
		if i == 0 {
			w.Run(0, "get")
			w.Apply()
		}
		acctest.Lacks(t, w.Run(0, "apply", "-auto-approve", "-replace=module.account.heat_cloud_config.c"), "hunter")
		acctest.Lacks(t, w.Run(0, "show"), "hunter")
		w.PlanIsEmpty()
	}
}
