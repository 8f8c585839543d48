//go:build acceptance

package stack_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// Each salt depends on a spelling that Terraform cannot keep, and a new salt gives a new key.
const speltTemplate = hotVersion + `
parameters:
  note: {type: string}
  version: {type: number}
  place: {type: string}
  settings: {type: json}
  pw: {type: string, hidden: true}
resources:
  key:
    type: OS::Heat::RandomString
    properties:
      salt:
        str_replace:
          template: VERSION PLACE RATIO OWN ORDER PW
          params:
            VERSION: {get_param: version}
            PLACE: {get_param: place}
            RATIO: {get_param: [settings, ratio]}
            OWN: 2.0
            ORDER: {repeat: {for_each: {K: {get_param: settings}}, template: K}}
            PW: {get_param: pw}
outputs:
  key: {value: {get_attr: [key, value]}}
  changed: {value: [{get_param: note}, {get_param: [settings, level]}, first-label]}
`

func TestAccStackImportedAndThenChangedInAndOutsideTerraform(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.createOutside(map[string]any{"stack_name": "app", "template": speltTemplate, "parameters": map[string]string{
		"note": "first-note", "version": "3.0", "place": "cafe\u0301", "settings": `{"ratio": 1.0, "level": "first-level"}`, "pw": "unknown",
	}})
	lab.awaitStatus("CREATE_COMPLETE")
	lab.Write(stackImportBlock(`id = "app"`))
	lab.Run(0, "plan", "-generate-config-out=generated.tf")
	lab.Write(acctest.ImportBlock(stackAddress, "app"))
	lab.Apply()
	lab.Write(`resource "terraform_data" "other" {}`)
	key := lab.Attr(stackAddress, "outputs", "value", "key")

	lab.WriteFile("generated.tf", strings.ReplaceAll(lab.readFile("generated.tf"), "first-", "second-"))
	acctest.Lacks(t, lab.Apply(), "Heat would replace")
	lab.Expect(stackAddress, "outputs.value.changed", `["second-note","second-level","second-label"]`)
	lab.Expect(stackAddress, "outputs.value.key", key)
	lab.PlanIsEmpty()

	t.Log("suspended")
	lab.request(http.MethodPost, map[string]any{"suspend": nil}, "actions")
	lab.awaitStatus("SUSPEND_COMPLETE")
	lab.PlanIsEmpty()
	lab.WriteFile("generated.tf", strings.ReplaceAll(lab.readFile("generated.tf"), "second-note", "third-note"))
	lab.PlanFails("The stack app cannot be changed", "openstack stack resume app")

	t.Log("deleted")
	lab.request(http.MethodDelete, nil)
	lab.awaitStatus("")
	lab.PlanChanges("The stack app is gone", "cannot be made again", "The Parameter (pw) was not provided")
	acctest.Contains(t, lab.Destroy(), "1 destroyed")
}
