//go:build acceptance

package softwareconfig_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

func TestAccSoftwareConfig(t *testing.T) {
	const address = "heat_software_config.test"
	project := acctest.NewProject(t)
	config := func(text, port string) string {
		return fmt.Sprintf(`
resource "heat_software_config" "test" {
  name   = "größe"
  group  = "custom"
  config = { text = %q, nested = [1, 2.5, true, null, { deep = 12345678901234567890 }] }
  inputs = {
    port  = { type = "Number", default = %s, description = "🙂" }
    hosts = { type = "CommaDelimitedList", default = ["a", 2] }
    shape = { type = "Json", default = [1, 2], replace_on_change = true }
    off   = { type = "Boolean", default = false }
    empty = { type = "String", default = "" }
    gone  = null
  }
  outputs = { url = {}, password = { sensitive = true }, oops = { error_output = true } }
  options = { level = 3 }
}
data "heat_software_config" "by_name" { name = heat_software_config.test.id == "" ? "" : "größe" }
`, text, port)
	}
	expect := func(action plancheck.ResourceActionType) resource.ConfigPlanChecks {
		return resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectResourceAction(address, action)}}
	}
	var id string
	remember := resource.TestCheckResourceAttrWith(address, "id", func(value string) error { id = value; return nil })
	resource.ParallelTest(t, resource.TestCase{
		ProtoV6ProviderFactories: providerFactories,
		CheckDestroy: func(*terraform.State) error {
			if names := project.ConfigNames(); names != "" {
				return fmt.Errorf("left behind: %s", names)
			}
			return nil
		},
		Steps: []resource.TestStep{
			{Config: project.Provider() + config("a", "80"), Check: resource.ComposeTestCheckFunc(
				resource.TestCheckResourceAttr(address, "project_id", project.ID),
				resource.TestCheckResourceAttrPair("data.heat_software_config.by_name", "id", address, "id"),
				resource.TestCheckResourceAttr("data.heat_software_config.by_name", "inputs.port.default", "80"),
				resource.TestCheckResourceAttr("data.heat_software_config.by_name", "outputs.password.sensitive", "true"),
			)},
			{ResourceName: address, ImportState: true, ImportStateKind: resource.ImportBlockWithID},
			{Config: project.Provider() + config("a", `"80.0"`), PlanOnly: true},
			{Config: project.Provider() + config("b", "80"), ConfigPlanChecks: expect(plancheck.ResourceActionDestroyBeforeCreate), Check: remember},
			{
				PreConfig: func() { acctest.Must(t, project.Heat.DeleteConfig(context.Background(), id)) },
				Config:    project.Provider() + config("b", "80"), ConfigPlanChecks: expect(plancheck.ResourceActionCreate),
			},
		},
	})
}

func TestAccSoftwareConfigIsValidatedWithoutACloud(t *testing.T) {
	t.Parallel()
	cases := map[string]string{
		`name = "` + strings.Repeat("é", 256) + `"`: "name has 256 characters, and Heat stores 255",
		`name = "🙂"`:                                                       "beyond U+FFFF",
		`inputs = { a = { tpye = "Number" } }`:                             `inputs entry "a" has the unknown key "tpye"; did you mean "type"?`,
		`inputs = { b = { type = "number" } }`:                             `has the unknown type "number"; did you mean "Number"?`,
		`inputs = { c = { type = "Number", default = "x" } }`:              `inputs entry "c" has type Number and takes a number, but the value is a string`,
		`inputs = { d = { default = [1] } }`:                               `type = "Json" takes lists and objects`,
		`inputs = { e = { defualt = timestamp() } }`:                       `unknown key "defualt"`,
		`files = ["f"]`:                                                    "files is a list; it must be an object",
		`files = { "/a" = { content = timestamp(), mode = 0644 } }`:        `files["/a"] has a number as its mode`,
		`check_interval = "1m"`:                                            "give check too",
		`working_dir = "srv"`:                                              "working_dir must be an absolute path",
		"config = null\ngroup = \"puppet\"\nfiles = {}":                    "Give config.",
		`inputs = ["f"]`:                                                   "inputs is a list; it must be an object",
		`outputs = ["f"]`:                                                  "outputs is a list; it must be an object, such as { url = {} }",
		`inputs = { pw = { sensitive = true } }`:                           "give a secret value in the deployment's secret_inputs_wo",
		`outputs = { "../g" = {} }`:                                        `outputs has the entry "../g"`,
		`outputs = { h = "String" }`:                                       `outputs entry "h" is a string`,
		`options = { terraform_original = 1 }`:                             "which the provider keeps for itself",
		`config = join("", [for i in range(1000) : format("%01100d", i)])`: "Heat accepts 1048576",
	}
	var blocks, messages []string
	for line, message := range cases {
		for _, required := range []string{"name", "config"} {
			if !strings.HasPrefix(line, required) {
				line += "\n" + required + ` = "x"`
			}
		}
		blocks = append(blocks, fmt.Sprintf("resource \"heat_software_config\" \"c%d\" {\n%s\n}", len(blocks), line))
		messages = append(messages, message)
	}
	w := acctest.NewWorkspace(t)
	w.Write(blocks...)
	acctest.Contains(t, w.Run(1, "validate"), messages...)

	w.Write(`
resource "terraform_data" "later" { input = "x" }
resource "heat_software_config" "unknown" {
  name    = terraform_data.later.id
  config  = terraform_data.later.output
  inputs  = { a = terraform_data.later.output, b = { type = terraform_data.later.id, default = [1] } }
  outputs = terraform_data.later.output
  files   = { "/a" = terraform_data.later.output, "/b" = { source = terraform_data.later.id } }
  run_as  = terraform_data.later.id
}`)
	w.PlanChanges("2 to add")
}

func TestAccSoftwareConfigInAnotherProjectOrInUseSaysSo(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w := project.Workspace()
	w.Write(`resource "heat_software_config" "used" {` + "\nname = \"used\"\nconfig = \"true\"\n}")
	w.Apply()
	w.Env = append(w.Env, acctest.NewProject(t).Env()...)
	w.PlanFails("The credentials are for another project", project.ID)
	w.Env = append(w.Env, project.Env()...)

	_, err := project.Heat.CreateDeployment(context.Background(), heat.Deployment{ServerID: "s", ConfigID: w.Attr("heat_software_config.used", "id")})
	acctest.Must(t, err)
	printed := w.Run(1, "destroy", "-auto-approve")
	acctest.Contains(t, printed, "a deployment still refers to this config", "Request ID: req-")
	acctest.Lacks(t, printed, "may pass")
}
