//go:build acceptance

package stack_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

var stackTree = map[string]string{
	"heat/main.yaml": hotVersion + `
parameters:
  text: {type: string, default: unset}
  port: {type: number, default: 1, immutable: true}
  flag: {type: boolean, default: false}
  list: {type: comma_delimited_list, default: ""}
  data: {type: json, default: {}}
  password: {type: string, hidden: true, default: unset}
resources:
  web: {type: lib/web.yaml}
outputs:
  values: {value: [{get_param: text}, {get_param: port}, {get_param: flag}, {get_param: list}, {get_param: data}]}
  web: {value: {get_attr: [web, all]}}
  password: {value: {digest: [sha256, {get_param: password}]}}
`,
	"heat/lib/web.yaml": hotVersion + `
resources:
  db: {type: My::DB}
outputs:
  all: {value: [{get_file: ../files/web.sh}, {get_attr: [db, all]}]}
`,
	"heat/lib/db/db.yaml": hotVersion + `
parameters:
  size: {type: number, default: 1}
outputs:
  all: {value: [{get_file: db.sh}, {get_param: size}]}
`,
	"heat/files/web.sh": "web ${é}",
	"heat/lib/db/db.sh": "db",
	"envs/base.yaml":    "resource_registry: {My::DB: ../heat/lib/db/db.yaml}\nparameter_defaults: {size: 2}\nparameters: {data: {a: [1]}}",
	"envs/prod.yaml":    "parameter_defaults: {size: 3}\nparameters: {password: from-the-environment}",
}

func TestAccStackFromATree(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.writeFiles(stackTree)
	config := stackTreeBlock(`"envs/base.yaml", "envs/prod.yaml"`, `
  parameters = { text = true, port = 8080, flag = true, list = ["a,b", 2], data = { n = 1.5, none = null, deep = [{ x = "y" }] } }
  tags       = ["prod", "web"]
  timeouts { create = "9m30s" }`) + `
data "heat_stack" "app" { id = heat_stack.app.id }
output "next_port" { value = heat_stack.app.outputs.values[1] + 1 }`
	lab.Write(config)
	printed, code := lab.startLogged().Wait()
	if code != 0 {
		t.Fatal(printed)
	}
	acctest.Contains(t, printed, "Stack event", "resource=db", "next_port = 8081")
	lab.Expect(stackAddress, "outputs.value.values", `["true",8080,true,["a,b","2"],{"deep":[{"x":"y"}],"n":1.5,"none":null}]`)
	lab.Expect(stackAddress, "outputs.value.web", `["web ${é}",["db",3]]`)
	lab.Expect(stackAddress, "outputs.value.password", stackDigest("from-the-environment"))
	lab.Expect("data.heat_stack.app", "tags", `["prod","web"]`)
	lab.Expect("data.heat_stack.app", "outputs.value.web.1.1", "3")
	lab.Expect("data.heat_stack.app", "resources.web.status", "CREATE_COMPLETE")
	shown, err := lab.project.Heat.GetStack(t.Context(), lab.find().StackRef, false)
	if err != nil || shown.TimeoutMinutes != 10 || len(lab.Attr("data.heat_stack.app", "resources", "web", "physical_id")) != len(shown.ID) {
		t.Fatalf("%+v, %v", shown, err)
	}
	acctest.Lacks(t, string(lab.State()[stackAddress].Attributes), lab.Dir, "******")

	checkout := lab.elsewhere()
	for name, text := range stackTree {
		if strings.HasSuffix(name, ".yaml") {
			text = "\ufeff# saved on Windows\r\n" + strings.ReplaceAll(text, "\n", "\r\n")
		}
		checkout.WriteFile(name, text)
	}
	checkout.writeFiles(map[string]string{"main.tf": config, "terraform.tfstate": lab.readFile("terraform.tfstate")})
	checkout.PlanIsEmpty()

	lab.WriteFile("heat/lib/db/db.sh", "db 2")
	lab.Write(stackTreeBlock(`"envs/base.yaml", "envs/prod.yaml"`, `parameters = { port = "8080", list = "x,y", text = null }`))
	acctest.Lacks(t, lab.Apply(), "some of its resources")
	lab.Expect(stackAddress, "outputs.value.values", `["unset",8080,false,["x","y"],{"a":[1]}]`)
	lab.Expect(stackAddress, "outputs.value.web.1.0", "db 2")
	lab.PlanIsEmpty()
	lab.expectUpdates(1)
	lab.Destroy()
	if left := lab.find(); left.ID != "" {
		t.Fatalf("still there: %+v", left)
	}
}

func TestAccStackDrift(t *testing.T) {
	t.Parallel()
	const template = hotVersion + `
parameters:
  port: {type: number}
  list: {type: comma_delimited_list}
  size: {type: string, default: s}
outputs:
  a: {value: {get_file: a.txt}}
  b: {value: {get_file: a.txt}}
  broken: {value: {str_split: [',', {get_param: size}, 5]}}
`
	const arguments = `
  files       = { "a.txt" = "ours" }
  environment = "parameter_defaults: {size: m}"
  tags        = ["ours"]
`
	lab := newStackLab(t)
	lab.WriteFile("main.yaml", template)
	lab.Write(stackBlock(arguments + `parameters = { port = 80, list = ["a", "b"] }`))
	acctest.Contains(t, lab.Apply(), `Warning: The output "broken" of the stack app failed`, "Incorrect index")
	lab.Expect(stackAddress, "outputs.value", `{"a":"ours","b":"ours","broken":null}`)

	// Other spellings, in Heat and then in the configuration.
	lab.updateOutside(http.MethodPatch, map[string]any{"parameters": map[string]any{"port": "80", "list": "a,b"}})
	lab.WriteFile("main.yaml", "\ufeff"+strings.ReplaceAll(`# with anchors, in another order
outputs: {b: &file {value: {get_file: a.txt}}, a: *file, broken: {value: {str_split: [",", {get_param: size}, 5]}}}
parameters: {size: {default: s, type: string}, list: {type: comma_delimited_list}, port: {type: number}}
heat_template_version: "2018-08-31"
`, "\n", "\r\n"))
	lab.PlanIsEmpty()
	lab.Write(stackBlock(arguments + `parameters = { port = "80", list = "a,b" }`))
	lab.Apply()
	lab.expectUpdates(1)

	lab.updateOutside(http.MethodPatch, map[string]any{
		"template": template + "description: their-template", "files": map[string]string{"a.txt": "their-file"},
		"parameters": map[string]any{"port": "8181", "size": "their-size"}, "tags": "their-tag",
		"environment": map[string]any{"resource_registry": map[string]any{"Their::Type": "OS::Heat::None", "resources": map[string]any{"x": map[string]string{"hooks": "pre-update"}}}},
	})
	acctest.Lacks(t, lab.PlanChanges("their-template", "their-file", "8181", "their-size", "their-tag", "~ environment"), "terraform-heat:")
	lab.Apply()
	lab.PlanIsEmpty()
	lab.expectUpdates(3)

	lab.request(http.MethodDelete, nil)
	lab.awaitStatus("")
	lab.PlanChanges("heat_stack.app will be created")
}

func TestAccStackHiddenParameters(t *testing.T) {
	t.Parallel()
	const template = hotVersion + `
parameters:
  password: {type: string, hidden: true, default: unset, constraints: [{length: {max: 20}}]}
  token: {type: string, hidden: true, default: unset}
  size: {type: number, default: 1}
outputs:
  both: {value: {digest: [sha256, {list_join: ["+", [{get_param: password}, {get_param: token}]]}]}}
  size: {value: {get_param: size}}
`
	lab := newStackLab(t)
	lab.WriteFile("main.yaml", template)
	write := func(password, version, more string) {
		lab.Write(stackBlock(`parameters_wo = { password = "` + password + `" }` + "\nparameters_wo_version = " + version + "\n" + more))
	}
	apply := func(want string) {
		t.Helper()
		printed := lab.Apply()
		lab.Expect(stackAddress, "outputs.value.both", stackDigest(want))
		acctest.Lacks(t, printed+lab.readFile("terraform.tfstate"), "secret-", "******")
	}
	write("secret-1", "1", `environment = "{parameters: {token: plain}, parameter_defaults: {size: 2}}"`)
	apply("secret-1+plain")

	// A new value with the old version, and a value that is no longer given.
	write("secret-2", "1", `environment = "parameter_defaults: {size: 3}"`)
	apply("secret-1+plain")
	write("secret-2", "2", `environment = "parameter_defaults: {size: 3}"`)
	apply("secret-2+plain")

	write("secret-that-is-too-long", "3", `environment = "parameter_defaults: {size: 3}"`)
	acctest.Lacks(t, lab.PlanFails("Parameter 'password' is invalid"), "secret-that")
	write("secret-2", "2", "preview = false")
	lab.PlanFails(`removing "size" from parameter_defaults takes a full update, which would reset these hidden parameters: token.`)
	write("secret-2", "2", `parameters = { token = "again" }`)
	apply("secret-2+again")
	lab.Expect(stackAddress, "outputs.value.size", "1")
	lab.PlanIsEmpty()
	lab.expectUpdates(3)

	// Somebody's full update resets both, and wipes the provider's tags.
	lab.updateOutside(http.MethodPut, map[string]any{"template": template})
	apply("secret-2+again")
}

func TestAccStackFailures(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.writeFiles(map[string]string{
		"heat/main.yaml": hotVersion + `
parameters: {fail: {type: boolean}}
resources:
  web: {type: web.yaml, properties: {fail: {get_param: fail}}}`,
		"heat/web.yaml": hotVersion + `
parameters: {fail: {type: boolean}}
resources:
  disk: {type: OS::Heat::TestResource, properties: {fail: {get_param: fail}}}`,
	})
	lab.Write(stackTreeBlock("", "parameters = { fail = true }\nrollback_on_failure = true"))
	lab.ApplyFails("ROLLBACK_COMPLETE", "web/disk (CREATE_FAILED)", "Test Resource failed disk", "terraform untaint")
	first := lab.Attr(stackAddress, "id")

	lab.Write(stackTreeBlock("", "parameters = { fail = false }"))
	acctest.Contains(t, lab.Apply(), "is tainted", "1 added, 0 changed, 1 destroyed")
	if lab.Attr(stackAddress, "id") == first {
		t.Fatal("the failed stack was not replaced")
	}

	// Heat keeps the parameters of a failed update, so only the status can plan the retry.
	lab.Write(stackTreeBlock("", "parameters = { fail = true }"))
	for range 2 {
		lab.ApplyFails("will be updated in-place", "UPDATE_FAILED", "web/disk (", "the next apply tries again")
	}
	lab.expectUpdates(2)
}

// Heat keeps 255 characters of an event's reason. Here they end inside the secret, and before the cause.
func TestAccStackLongReason(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.WriteFile("main.yaml", hotVersion+`
parameters: {key: {type: string, hidden: true}}
resources:
  text: {type: OS::Heat::Value, properties: {value: {list_join: [" ", [{get_param: key}, the-end]]}}}
  port: {type: OS::Heat::Value, properties: {type: number, value: {get_attr: [text, value]}}}`)
	lab.Write(stackBlock(`parameters_wo = { key = "` + strings.Repeat(`secret-line\n`, 30) + `" }` + "\nparameters_wo_version = 1"))
	printed, _ := lab.startLogged().Wait()
	acctest.Contains(t, printed, "port (CREATE_FAILED)", "'****** the-end'")
	acctest.Lacks(t, printed, "secret-")
}

func TestAccStackSecretIsSentAgainAfterARollback(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	const template = hotVersion + `
parameters: {password: {type: string, hidden: true}}
outputs: {password: {value: {digest: [sha256, {get_param: password}]}}}
`
	write := func(password, resources string) {
		lab.WriteFile("main.yaml", template+resources)
		lab.Write(stackBlock(`rollback_on_failure = true
parameters_wo = { password = "` + password + `" }
parameters_wo_version = ` + password[len(password)-1:]))
	}
	write("secret-1", "")
	lab.Apply()
	write("secret-2", "resources: {disk: {type: OS::Heat::TestResource, properties: {fail: true}}}")
	lab.ApplyFails("ROLLBACK_COMPLETE", "disk (CREATE_FAILED)", "Test Resource failed disk")
	write("secret-2", "")
	lab.Apply()
	lab.Expect(stackAddress, "outputs.value.password", stackDigest("secret-2"))
}

func TestAccStackPlanChecks(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.WriteFile("main.yaml", hotVersion+"resources: {a: {type: No::Such::Type}}")
	lab.Write(stackBlock(""))
	lab.PlanFails("The stack app cannot be applied", "No::Such::Type")
	lab.Write(stackBlock("preview = false"))
	lab.PlanChanges()

	const template = hotVersion + `
parameters: {length: {type: number}}
resources:
  key: {type: OS::Heat::RandomString, properties: {length: {get_param: length}}}
  salted: {type: OS::Heat::RandomString, properties: {salt: {get_attr: [key, value]}}}
`
	lab.WriteFile("main.yaml", template+"  old: {type: OS::Heat::None, depends_on: key}")
	unknown := func(input string) string {
		return `resource "terraform_data" "n" { input = { length = 8, more = ` + input + ` } }` + "\n" +
			stackBlock("parameters = { length = terraform_data.n.output.length }")
	}
	lab.Write(unknown("1"))
	lab.Apply()
	lab.Write(unknown("2")) // unknown in the plan, and then the same
	lab.Apply()
	lab.expectUpdates(0)

	lab.WriteFile("main.yaml", template)
	lab.Write(stackBlock("parameters = { length = 9 }"))
	lab.PlanChanges("Heat would replace: key (OS::Heat::RandomString) Heat would delete: old (OS::Heat::None)", "another's attributes: salted (")
	lab.Write(stackBlock("parameters = { length = 9 }\npreview = false"))
	acctest.Lacks(t, lab.PlanChanges(), "Heat would")

	lab.Write(stackBlock(`parameters = { lenght = 9 }`), `
resource "heat_stack" "b" {
  name     = "9"
  template = "a: 1\n b: 2"
  tags     = ["a,b"]
}`)
	acctest.Contains(t, lab.Run(1, "validate"), `no parameter "lenght"; did you mean "length"?`, "must start with a letter", "line 2: not valid YAML", "holds a comma")
}

func TestAccTemplateNeedsNoCloud(t *testing.T) {
	t.Parallel()
	workspace := acctest.NewWorkspace(t)
	workspace.Write(`data "heat_template" "app" { path = "main.yaml" }`)
	workspace.WriteFile("main.yaml", hotVersion+"outputs: {a: {value: {get_file: a.txt}}}")
	workspace.PlanFails(`main.yaml:2: cannot read "a.txt"`)
	workspace.WriteFile("a.txt", "text")
	workspace.Apply()
	workspace.Expect("data.heat_template.app", "files", `{"a.txt":"text"}`)
}
