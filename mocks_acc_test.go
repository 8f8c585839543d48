//go:build acceptance

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// The workspaces have no credentials, so nothing here can reach a cloud.
func TestAccModuleTestsWithMocks(t *testing.T) {
	t.Parallel()
	newWorkspace := func() *acctest.Workspace {
		w := acctest.NewWorkspace(t, "TF_VAR_image=a", "TF_VAR_flavor=b", "TF_VAR_network=c")
		useOpenStackProvider(t, w)
		acctest.Must(t, os.Remove(filepath.Join(w.Dir, "versions.tf")))
		return w
	}

	w := newWorkspace()
	w.Write(readmeBlock(t, "hcl"))
	w.WriteFile("readme.tftest.hcl", `
mock_provider "heat" {}
mock_provider "openstack" {}
run "plan" { command = plan }
run "apply" {}`)
	acctest.Contains(t, w.Run(0, "test"), "2 passed, 0 failed")

	t.Log("an agent that is really wrong is still refused before anything is made")
	for agent, command := range map[string]string{"./bin/heat-agent": "validate", "amd64": "plan"} {
		w.Write(acctest.RequiredProviders, acctest.NodeWith(`name = "web"`, `agent = "`+agent+`"`))
		acctest.Contains(t, w.Run(1, command), "Invalid agent", "must be the artifact of a heat_agent data source")
	}

	w = newWorkspace()
	acctest.Must(t, os.CopyFS(w.Dir, os.DirFS("examples/testing")))
	if strings.Contains(w.Run(0, "version"), "OpenTofu") {
		read := func(name string) string {
			text, err := os.ReadFile(filepath.Join(w.Dir, name))
			acctest.Must(t, err)
			return string(text)
		}
		w.WriteFile("site.tftest.hcl", strings.Replace(read("site.tftest.hcl"), `source = "./mocks"`, read("mocks/heat.tfmock.hcl"), 1))
	}
	acctest.Contains(t, w.Run(0, "test"), "1 passed, 0 failed")
}
