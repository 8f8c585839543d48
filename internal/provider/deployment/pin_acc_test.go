//go:build acceptance

package deployment_test

import (
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/records"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestAccAddingDeleteGoesByTheKeyThatStatePins(t *testing.T) {
	r := newSiteRig(t)
	r.startAgent("")
	const secret = "secret_inputs_wo = { token = \"hunter2\" }\nsecret_inputs_wo_version = 1"
	r.site(secret)
	r.Apply()

	row := r.rows()[0]
	record, err := records.Parse(row)
	acctest.Must(t, err)
	record.KeyFingerprint = "forged"
	_, err = r.project.Heat.UpdateDeployment(t.Context(), row.ID, heat.Deployment{InputValues: record.InputValues(nil)})
	acctest.Must(t, err)

	r.site(secret, `actions = ["CREATE", "UPDATE", "DELETE"]`)
	r.Apply()
	r.expectRuns("CREATE none")
}
