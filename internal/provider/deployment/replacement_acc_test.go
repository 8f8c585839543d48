//go:build acceptance

package deployment_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func TestAccAnUnknownGuardReplacesOnlyIfItDiffers(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "single", "member")
	// Each new edition of the volume makes its output unknown in the plan.
	write := func(edition int, disk string) {
		const values = `input_values = { release = 1, disk = terraform_data.volume.output.disk }`
		lab.Write(fmt.Sprintf(`resource "terraform_data" "volume" { input = { edition = %d, disk = %q } }`, edition, disk),
			siteBlock(lab.made["single"].ID, "config_id = heat_software_config.app.id", values, withDelete),
			inlineGroup(lab.servers("member"), "config_id = heat_software_config.app.id", values, withDelete))
	}
	write(1, "-hdd")
	lab.Apply()
	lab.ran("single CREATE 1-hdd", "member CREATE 1-hdd")
	id := lab.Attr(siteAddress, "id")

	write(2, "-hdd")
	printed := lab.Apply()
	lab.ran()
	acctest.Contains(t, printed, `Deployment "site" may be replaced`, `The input "disk"`)
	lab.Expect(siteAddress, "id", id)
	lab.Expect(siteAddress, "outputs.page", "single-1")

	t.Log("a DELETE that fails keeps the old deployment, and the next plan knows the value")
	write(3, "-ssd")
	repair := lab.set("fail", "single")
	lab.ApplyFails("DELETE of deployment \"site\" failed")
	lab.ran("single DELETE 1-hdd", "member DELETE 1-hdd", "member CREATE 1-ssd")
	lab.Expect(siteAddress, "id", id)
	repair()
	acctest.Contains(t, lab.Apply(), siteAddress+" must be replaced")
	lab.ran("single DELETE 1-hdd", "single CREATE 1-ssd")
	id = lab.Attr(siteAddress, "id")

	write(4, "-nvme")
	lab.Apply()
	lab.ran("single DELETE 1-ssd", "single CREATE 1-nvme", "member DELETE 1-ssd", "member CREATE 1-nvme")
	if lab.Attr(siteAddress, "id") == id {
		t.Fatal("the replacement has the old deployment's id")
	}
	lab.expectDeployments(2)
	lab.PlanIsEmpty()
}

func TestAccASourceThatChangesAfterThePlanStopsAReplacementBeforeDelete(t *testing.T) {
	t.Parallel()
	lab := newFleetLab(t, "a", "b")
	lab.WriteFile("config.tf", "")
	lab.WriteFile("site.sh", lab.inlineScript())
	lab.WriteFile("dist/page", "v1")
	write := func(files string) {
		lab.Write(siteBlock(lab.made["a"].ID, ownScript, files, withDelete),
			inlineGroup(lab.servers("b"), ownScript, files, withDelete))
	}
	planReplacement := func() { lab.Run(0, "plan", "-out=saved", "-replace", siteAddress, "-replace", groupAddress) }
	write(distFiles)
	lab.Apply()
	lab.ran("a CREATE  v1", "b CREATE  v1")

	planReplacement()
	lab.WriteFile("dist/page", "v2")
	printed := lab.Run(1, "apply", "saved")
	lab.ran()
	acctest.Contains(t, printed, "A source changed after the plan", `"dist/page"`, "The deployment was not replaced", "The deployment group was not replaced")

	planReplacement()
	lab.Run(0, "apply", "saved")
	lab.ran("a DELETE  v1", "a CREATE  v2", "b DELETE  v1", "b CREATE  v2")

	t.Log("a source that vanishes stops it too where another file is unknown, and a later destroy needs no source")
	write(`files = { dist = { source = "dist" }, stamp = { content = timestamp() } }`)
	planReplacement()
	acctest.Must(t, os.RemoveAll(filepath.Join(lab.Dir, "dist")))
	acctest.Contains(t, lab.Run(1, "apply", "saved"), "The deployment was not replaced", "The deployment group was not replaced")
	lab.ran()
	lab.Run(0, "destroy", "-auto-approve", "-refresh=false")
	lab.ran("a DELETE  v2", "b DELETE  v2")
}
