//go:build acceptance

package deployment_test

import (
	"fmt"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

func TestAccAnImportedDeploymentLeavesTheUsersOwnConfig(t *testing.T) {
	r := newSiteRig(t)
	configID, err := r.project.Heat.CreateConfig(t.Context(), wire.Config{Name: "mine", Group: wire.GroupScript, Config: wire.Quote("#!/bin/sh")})
	acctest.Must(t, err)
	row, err := r.project.Heat.CreateDeployment(t.Context(), heat.Deployment{
		ServerID: r.node.ID, ConfigID: configID, Action: wire.ActionCreate, Status: heat.DeploymentComplete,
	})
	acctest.Must(t, err)
	r.Write(acctest.ImportBlock(siteAddress, row.ID), fmt.Sprintf(`
resource "heat_software_deployment" "site" {
  name      = "site"
  server_id = %q
  config_id = %q
}`, r.node.ID, configID))
	r.Apply()
	if now := r.rows()[0]; now.ConfigID != configID || now.InputValues[wire.InputRecord] == nil {
		t.Fatalf("the apply was to store a record and keep the config, but left %+v", now)
	}
	r.Destroy()
	r.expectStored("mine")
}
