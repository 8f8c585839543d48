//go:build acceptance

package main

import (
	"os"
	"runtime"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

const recipesNode = `
variable "arch" {}
data "heat_agent" "linux" { arch = var.arch }
resource "heat_node" "web" {
  name  = "web-1"
  agent = data.heat_agent.linux.artifact
}`

// recipeWorkspace has a copy of an example that the guides tell the reader to save in a new directory.
func recipeWorkspace(t *testing.T, project *acctest.Project, example string) *acctest.Workspace {
	t.Helper()
	w := project.Workspace()
	acctest.Must(t, os.CopyFS(w.Dir, os.DirFS(example)))
	w.WriteFile("versions.tf", "") // the example names its provider itself
	return w
}

// The guides apply these to the server of "Getting started", each from a state of its own.
func TestAccRecipesRunAsTheGuidesShowThem(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	first := project.Workspace()
	first.Env = append(first.Env, "TF_VAR_arch="+runtime.GOARCH)
	first.Write(recipesNode)
	first.Apply()
	machine := acctest.Boot(t, []byte(first.Attr("heat_node.web", "user_data")))

	const fetchPage = "curl -fsS --retry 20 --retry-delay 1 --retry-connrefused http://127.0.0.1:8000/"
	files := recipeWorkspace(t, project, "examples/files")
	files.Apply()
	acctest.Contains(t, machine.Shell(fetchPage), "Open soon")
	files.WriteFile("site/index.html", "Open now")
	acctest.Contains(t, files.Apply(), "/srv/pages/index.html")
	acctest.Contains(t, machine.Shell(fetchPage), "Open now")
	files.PlanIsEmpty()

	const password = "plum-7731"
	secret := recipeWorkspace(t, project, "examples/secret-input")
	secret.Env = append(secret.Env, "TF_VAR_password="+password)
	acctest.Lacks(t, secret.Apply()+secret.Run(0, "state", "pull"), password)
	acctest.Contains(t, machine.Shell("cat /etc/shop.password"), password)
	acctest.Contains(t, machine.Shell("cat /etc/shop.conf"), "password = "+password)
	if modes := machine.Shell("stat -c %a /etc/shop.password /etc/shop.conf"); modes != "600\n600\n" {
		t.Errorf("the secret files have the modes %q", modes)
	}
	first.Destroy()
}
