//go:build acceptance

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccACheckoutIsShippedPurgedAndLinked(t *testing.T) {
	t.Parallel()
	lab, machine := acctest.NewFaultLab(t, "web"), t.TempDir()
	for _, name := range []string{"page", "debug.log", ".env", ".git/HEAD", "infra/terraform.tfstate"} {
		lab.WriteFile("shop/"+name, name)
	}
	local := filepath.Join(lab.Dir, "shop")
	acctest.Must(t, errors.Join(os.Chmod(local+"/.env", 0o600), os.Symlink("/bin/sh", local+"/sh")))
	acctest.Must(t, os.Mkdir(machine+"/1", 0o755))
	for _, name := range []string{"stray", "own.log"} {
		acctest.Must(t, os.WriteFile(machine+"/1/"+name, nil, 0o644))
	}
	write := func(exclude string) {
		lab.Write(lab.Proxy.Provider(), fmt.Sprintf(`
resource "heat_node" "web" { name = "web" }
resource "heat_software_deployment" "shop" {
  name      = "shop"
  server_id = heat_node.web.id
  files = {
    "%[1]s/1"       = { source = "shop", purge = true, exclude = %[2]s }
    "%[1]s/current" = { link = "1" }
  }
  script = "cd '%[1]s/current' && ./sh -c 'ls -A'"
}`, machine, exclude))
	}
	write(`["*.log"]`)
	lab.PlanFails("Terraform's state", `"shop/infra/terraform.tfstate"`, "more private", `"shop/.env"`)
	write(`["*.log", "/infra/", ".env"]`)
	lab.MustFinish("apply")
	if got := strings.Fields(lab.Attr("heat_software_deployment.shop", "stdout")); !slices.Equal(got, []string{"own.log", "page", "sh"}) {
		t.Errorf("the machine has %q", got)
	}
	lab.PlanIsEmpty()
}
