//go:build acceptance

package provider_test

import (
	"fmt"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccEmptyCodeIsRefusedUnlessItIsStored(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w := project.Workspace()
	config := func(group string) string {
		return fmt.Sprintf(`
resource "heat_software_config" %[1]q {
  name   = %[1]q
  group  = %[1]q
  config = "\n"
}`, group)
	}
	w.Write(acctest.WebNodeBlock, config("script"), config("ansible"), config("puppet"), `
resource "heat_software_deployment" "inline" {
  name      = "inline"
  server_id = heat_node.web.id
  script    = ""
}
resource "heat_software_deployment_group" "inline" {
  name    = "inline"
  servers = { web = heat_node.web.id }
  script  = " "
}`)
	w.PlanFails(`The config "script" has nothing to run`, "the playbook is empty", "the manifest is empty",
		"with heat_software_deployment.inline", "with heat_software_deployment_group.inline")

	id, err := project.Heat.CreateConfig(t.Context(), wire.Config{Name: "script", Group: wire.GroupScript, Config: wire.Quote("\n")})
	acctest.Must(t, err)
	w.Write(config("script"), acctest.ImportBlock("heat_software_config.script", id))
	acctest.Contains(t, w.Apply(), "1 imported", `Warning: The config "script" has nothing to run`)
	w.PlanIsEmpty()
	w.Destroy()
}
