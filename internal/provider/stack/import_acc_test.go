//go:build acceptance

package stack_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

func stackImportBlock(argument string) string {
	return "import {\n to = heat_stack.app\n provider = heat\n " + argument + "\n}\n"
}

// needQuery skips the rest of a test on a CLI that has no query command.
func (l stackLab) needQuery() {
	if _, code := l.Start("query", "-help").Wait(); code != 0 {
		l.t.Skip("terraform query needs Terraform 1.14")
	}
}

func TestAccStackImportFromTheCLI(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.writeFiles(stackTree)
	lab.WriteFile("envs/more.yaml", "parameter_merge_strategies: {list: merge}\nparameters: {list: [b], text: yes}\nparameter_defaults: {unused: 1}")
	in := func(name string) string { return filepath.Join(lab.Dir, name) }
	lab.project.OpenStack("stack", "create", "app", "-t", in("heat/main.yaml"), "--parameter", "port=8080", "--tags", "old,web", "--timeout", "90", "--enable-rollback",
		"-e", in("envs/base.yaml"), "-e", in("envs/prod.yaml"), "-e", in("envs/more.yaml"), "-e", in("envs/more.yaml"))
	lab.awaitStatus("CREATE_COMPLETE")

	generated := lab.elsewhere()
	generated.Write(stackImportBlock(fmt.Sprintf("id = %q", lab.find().ID)))
	generated.Run(0, "plan", "-generate-config-out=generated.tf")
	acctest.Lacks(t, generated.readFile("generated.tf"), "******", "from-the-environment", "envs/")
	generated.Write()
	generated.WriteFile("import.tf", strings.Replace(stackImportBlock(`id = "app"`), "provider = heat", "", 1))
	acctest.Contains(t, generated.Apply(), "1 imported, 0 added, 0 changed, 0 destroyed")
	generated.PlanIsEmpty()

	const environments = `"envs/base.yaml", "envs/prod.yaml", "envs/more.yaml", "envs/more.yaml"`
	const arguments = "parameters = { port = 8080 }\n" + `tags = ["web", "old"]`
	lab.Write(stackTreeBlock(environments, arguments), acctest.ImportBlock(stackAddress, "app"))
	acctest.Contains(t, lab.Apply(), "1 imported, 0 added, 1 changed, 0 destroyed", "taken on trust")
	lab.PlanIsEmpty()
	lab.expectUpdates(0)
	if tags := lab.find().Tags; len(tags) != 2 {
		t.Fatalf("the import left the tags %q", tags)
	}
	acctest.Lacks(t, lab.readFile("terraform.tfstate"), "******", "file://")

	// The first real update renames every file, which must replace nothing.
	nested := func() string {
		resources, err := lab.project.Heat.StackResources(t.Context(), lab.find().StackRef, true)
		acctest.Must(t, err)
		var ids []string
		for _, resource := range resources {
			ids = append(ids, resource.PhysicalID)
		}
		slices.Sort(ids)
		return strings.Join(ids, " ")
	}
	before := nested()
	lab.WriteFile("envs/prod.yaml", "parameter_defaults: {size: 3}\nparameters: {password: changed}")
	acctest.Lacks(t, lab.Apply(), "destroys some of its resources")
	lab.Expect(stackAddress, "outputs.value.password", stackDigest("changed"))
	lab.Expect(stackAddress, "outputs.value.values", `["True",8080,false,["b","b"],{"a":[1]}]`)
	if after := nested(); after != before {
		t.Fatalf("the nested stacks were %s, and are %s", before, after)
	}
	lab.PlanIsEmpty()
}

const oldStackTemplate = hotVersion + `
parameters:
  port: {type: number, default: 1}
  size: {type: string, default: s}
  password: {type: string, hidden: true}
outputs:
  password: {value: {digest: [sha256, {get_param: password}]}}
  quoting: {value: {make_url: {port: {get_attr: [copy, value]}}}}
resources:
  copy: {type: OS::Heat::Value, properties: {value: {get_param: password}}}
`

func (l stackLab) createOldStack() {
	l.createOutside(map[string]any{"stack_name": "app", "template": oldStackTemplate, "parameters": map[string]string{"port": "80", "password": "old"}})
	l.awaitStatus("CREATE_COMPLETE")
}

func TestAccStackImportKeepsHiddenValues(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.createOldStack()
	lab.WriteFile("main.yaml", oldStackTemplate)
	write := func(arguments string) {
		lab.Write(stackBlock(`parameters_wo = { password = "new" }` + "\n" + arguments))
	}
	write("parameters = { port = 80 }\nparameters_wo_version = 1")
	acctest.Contains(t, lab.Run(1, "import", stackAddress, "nothing"), `has none with the name or id "nothing"`)
	keepsTheSecret := func(printed string) {
		t.Helper()
		acctest.Contains(t, printed, `The output "quoting"`, "may quote a hidden parameter")
		acctest.Lacks(t, printed, `"old"`)
	}
	keepsTheSecret(lab.Run(0, "import", stackAddress, "app"))
	lab.WriteFile("data.tf", `data "heat_stack" "app" { name = "app" }`)
	keepsTheSecret(lab.Apply())
	lab.expectUpdates(0)
	write("parameters = { port = 81 }\nparameters_wo_version = 1")
	lab.Apply()
	lab.Expect(stackAddress, "outputs.value.password", stackDigest("old"))
	write("parameters = { port = 81 }\nparameters_wo_version = 2")
	lab.Apply()
	lab.Expect(stackAddress, "outputs.value.password", stackDigest("new"))
	lab.Destroy()
	lab.awaitStatus("")
}

func TestAccStackMovedFromTheOpenStackProvider(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.createOldStack()

	// The CLI wants a plugin for every provider in state, though a move asks nothing of the old one. Ours stands in.
	plugins, binary := t.TempDir(), acctest.Binary(t, "terraform-provider-heat")
	acctest.Must(t, os.Symlink(binary, filepath.Join(plugins, "terraform-provider-openstack")))
	const source = "terraform-provider-openstack/openstack"
	lab.WriteFile("cli.tfrc", fmt.Sprintf("provider_installation {\n dev_overrides {\n %q = %q\n %q = %q\n }\n}\n", "terraformproviderheat/heat", filepath.Dir(binary), source, plugins))
	lab.Env = append(lab.Env, "TF_CLI_CONFIG_FILE="+filepath.Join(lab.Dir, "cli.tfrc"))

	// A stack that was imported there by name has its name for an id.
	attributes, err := json.Marshal(map[string]any{
		"id": "app", "name": "app", "region": acctest.Region(), "status": "CREATE_COMPLETE", "disable_rollback": true, "timeout": 0, "timeouts": nil,
		"template_opts": map[string]string{"Bin": oldStackTemplate}, "environment_opts": map[string]string{"Bin": "\n"}, "tags": nil,
		"parameters": map[string]string{"port": "80", "size": "s", "password": "******"}, "outputs": []map[string]string{{"output_key": "password"}},
	})
	acctest.Must(t, err)
	lab.WriteFile("terraform.tfstate", fmt.Sprintf(`{"version": 4, "terraform_version": "1.8.0", "serial": 1, "lineage": "old", "resources": [{
  "mode": "managed", "type": "openstack_orchestration_stack_v1", "name": "app", "provider": %q,
  "instances": [{"schema_version": 0, "attributes": %s}]}]}`, `provider["registry.terraform.io/`+source+`"]`, attributes))

	lab.WriteFile("main.yaml", oldStackTemplate)
	write := func(port string) {
		lab.Write("moved {\n from = openstack_orchestration_stack_v1.app\n to = heat_stack.app\n}",
			stackBlock(`environment = "\n"`+"\n"+`parameters = { port = "`+port+`", size = "s", password = "******" }`))
	}
	write("80")
	acctest.Contains(t, lab.Apply(), "moved from openstack_orchestration_stack_v1.app", "0 added, 1 changed, 0 destroyed")
	lab.Expect(stackAddress, "id", lab.find().ID)
	lab.PlanIsEmpty()
	lab.expectUpdates(0)
	write("81")
	lab.Apply()
	lab.Expect(stackAddress, "outputs.value.password", stackDigest("old"))
}

func TestAccStackQuery(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	for name, tags := range map[string]string{"a": "prod,web", "b": "prod", "c": "web", "detail": "prod,web"} {
		lab.createOutside(map[string]any{"stack_name": name, "template": hotVersion, "tags": tags})
	}
	lab.createOutside(map[string]any{"stack_name": "app", "template": heldStackTemplate, "parameters": map[string]bool{"fail": true}})
	lab.awaitStatus("CREATE_FAILED")
	var paged []string
	for found, err := range lab.project.Heat.ListStacks(t.Context(), heat.StackFilter{PageSize: 2}) {
		acctest.Must(t, err)
		paged = append(paged, found.Name)
	}
	if slices.Sort(paged); !slices.Equal(paged, []string{"a", "app", "b", "c", "detail"}) {
		t.Fatalf("three pages gave %q", paged)
	}

	lab.needQuery()
	list := func(label, filter string) string {
		return fmt.Sprintf("list \"heat_stack\" %q {\n provider = heat\n config {\n %s\n }\n}\n", label, filter)
	}
	lab.Write(`provider "heat" {}`)
	lab.WriteFile("find.tfquery.hcl", list("tagged", `tags = ["prod", "web"]`)+list("named", `name = "b"`)+list("failed", `status = "FAILED"`))
	var found []string
	for line := range strings.Lines(lab.Run(0, "query", "-generate-config-out=generated.tf")) {
		if fields := strings.Fields(line); len(fields) == 3 && strings.HasPrefix(fields[0], "list.heat_stack.") {
			found = append(found, strings.TrimPrefix(fields[0], "list.heat_stack.")+":"+fields[2])
		}
	}
	if slices.Sort(found); !slices.Equal(found, []string{"failed:app", "named:b", "tagged:a", "tagged:detail"}) {
		t.Fatalf("the query found %q", found)
	}
	// Even a failed stack is imported as it is.
	acctest.Contains(t, lab.readFile("generated.tf"), "identity = {")
	acctest.Contains(t, lab.Apply(), "4 imported, 0 added, 0 changed, 0 destroyed", "The stack app is CREATE_FAILED", "Test Resource failed thing")
	lab.PlanIsEmpty()
}

func TestAccStackImportExample(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	acctest.Must(t, os.Remove(filepath.Join(lab.Dir, "versions.tf")))
	acctest.Must(t, os.CopyFS(lab.Dir, os.DirFS(filepath.Join(releasetest.Root(t), "examples", "import-existing-stacks"))))
	const password = "TF_VAR_database_password=example"
	lab.Env = append(lab.Env, password)
	script := exec.Command("sh", filepath.Join(lab.Dir, "create-with-cli.sh"))
	script.Env = append(lab.project.Env(), password, "PATH="+os.Getenv("PATH"))
	expectStackCommandSucceeds(t, acctest.StartProcess(t, script))

	acctest.Lacks(t, lab.Apply(), "known after apply")
	lab.Expect("heat_stack.shop", "status", "CREATE_COMPLETE")
	lab.Expect("heat_stack.shop", "outputs.value.workers.1", `{"memory":"4G","motd":"Welcome to the shop.\n","name":"worker-1"}`)

	// The guide's way to manage the environment of a generated configuration.
	generated := lab.elsewhere()
	generated.Write("import {\n to = heat_stack.shop\n provider = heat\n id = \"shop\"\n}")
	generated.Run(0, "plan", "-generate-config-out=generated.tf")
	generated.WriteFile("environment.json", lab.project.OpenStack("stack", "environment", "show", "-f", "json", "shop"))
	generated.Write(acctest.ImportBlock("heat_stack.shop", "shop"))
	generated.WriteFile("generated_override.tf", `resource "heat_stack" "shop" { environment = file("environment.json") }`)
	acctest.Lacks(t, generated.Apply(), "known after apply")
	lab.PlanIsEmpty()
	lab.Expect("heat_stack.shop", "status", "CREATE_COMPLETE")
}

func TestAccStackImportKeepsWhatTheCLIStripped(t *testing.T) {
	t.Parallel()
	// A new salt replaces the resource, as new user data does a server.
	const salted = "  key:\n    type: OS::Heat::RandomString\n    properties:\n      salt: |\n        #!/bin/sh\n        run\n"
	const top = hotVersion + `
parameters: {note: {type: string}}
outputs:
  keys: {value: [{get_attr: [key, value]}, {get_attr: [nested, resource.key.value]}, {get_attr: [mapped, resource.key.value]}, {get_attr: [noted, value]}]}
resources:
  noted: {type: OS::Heat::RandomString, properties: {salt: {get_param: note}}}
  nested: {type: nested.yaml}
  mapped: {type: My::Key}
` + salted
	tree := map[string]string{
		"heat/main.yaml":   top,
		"heat/nested.yaml": hotVersion + "resources:\n" + salted,
		"heat/mapped.yaml": hotVersion + "resources:\n" + strings.Replace(salted, "|", "|+", 1) + "\n",
		"env.yaml":         "resource_registry: {My::Key: heat/mapped.yaml}\nparameters:\n  note: |\n    text\n",
	}
	lab := newStackLab(t)
	lab.writeFiles(tree)
	lab.project.OpenStack("stack", "create", "app", "-t", filepath.Join(lab.Dir, "heat/main.yaml"), "-e", filepath.Join(lab.Dir, "env.yaml"))
	lab.awaitStatus("CREATE_COMPLETE")
	expectSalt := func(lab stackLab, want string) {
		t.Helper()
		held, err := lab.project.Heat.StackTemplate(t.Context(), lab.find().StackRef)
		acctest.Must(t, err)
		acctest.Contains(t, held, `"#!/bin/sh\n`+want+`"`)
	}
	expectSalt(lab, "run")

	lab.Write(stackTreeBlock(`"env.yaml"`, ""), acctest.ImportBlock(stackAddress, "app"))
	acctest.Lacks(t, lab.Apply(), "known after apply")
	lab.PlanIsEmpty()
	lab.expectUpdates(0)
	keys := lab.Attr(stackAddress, "outputs", "value", "keys")
	acctest.Lacks(t, keys, "null")

	// The scalars no longer end their files, and in the second round Heat has them that way too.
	for _, added := range []string{"one", "two"} {
		for _, name := range []string{"heat/main.yaml", "heat/nested.yaml"} {
			lab.WriteFile(name, lab.readFile(name)+"  "+added+": {type: OS::Heat::None}\n")
		}
		acctest.Lacks(t, lab.Apply(), "Heat would replace")
		lab.Expect(stackAddress, "outputs.value.keys", keys)
		lab.PlanIsEmpty()
	}
	lab.expectUpdates(2)

	lab.WriteFile("heat/main.yaml", strings.Replace(top, "run", "walk", 1))
	lab.Apply()
	expectSalt(lab, `walk\n`)

	ours := newStackLab(t)
	ours.writeFiles(tree)
	ours.Write(stackTreeBlock(`"env.yaml"`, ""))
	ours.Apply()
	expectSalt(ours, `run\n`)
}

func TestAccStackWithholdsWhatItCannotMask(t *testing.T) {
	t.Parallel()
	const template = hotVersion + `
parameters: {password: {type: string, hidden: true}}
resources:
  copy: {type: OS::Heat::Value, properties: {value: {get_param: password}}}
`
	lab := newStackLab(t)
	lab.createOutside(map[string]any{"stack_name": "app", "template": template, "parameters": map[string]string{"password": "swordfish"}})
	lab.awaitStatus("CREATE_COMPLETE")
	lab.Write(stackBlock(""), acctest.ImportBlock(stackAddress, "app"))
	lab.WriteFile("main.yaml", template+"  port: {type: OS::Heat::TestResource, properties: {wait_secs: {get_param: password}}}")
	acctest.Lacks(t, lab.PlanFails("wait_secs", "the rest is not shown"), "swordfish")

	lab.WriteFile("main.yaml", template+"  port: {type: OS::Heat::Value, properties: {type: number, value: {get_attr: [copy, value]}}}")
	printed, _ := lab.startLogged().Wait()
	acctest.Contains(t, printed, "port (CREATE_FAILED): not shown", "Stack event")
	acctest.Lacks(t, printed, "swordfish")
	acctest.Contains(t, lab.find().StatusReason, "swordfish")

	reader := lab.elsewhere()
	reader.Write(`data "heat_stack" "app" { name = "app" }`)
	reader.Apply()
	acctest.Contains(t, reader.Attr("data.heat_stack.app", "status_reason"), "may quote a hidden parameter")
}
