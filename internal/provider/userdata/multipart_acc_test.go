//go:build acceptance

package userdata_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const bundleSecret = "hunter2-of-the-bundle"

// bundleSecretForms are the secret and, in each of base64's three alignments, the stretch that does not depend on its neighbours.
func bundleSecretForms() []string {
	forms := []string{bundleSecret, "H4sIAAAA"}
	for skip := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(bundleSecret[skip:skip+15])))
	}
	return forms
}

func unpackBundle(t *testing.T, encoded string) string {
	t.Helper()
	packed, err := base64.StdEncoding.DecodeString(encoded)
	acctest.Must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	acctest.Must(t, err)
	text, err := io.ReadAll(reader)
	acctest.Must(t, err)
	return string(text)
}

func storedBundle(t *testing.T, project *acctest.Project, id string) string {
	t.Helper()
	config, err := project.Heat.GetConfig(t.Context(), id)
	acctest.Must(t, err)
	return wire.Text(config.Config)
}

func TestAccMultipartLifecycle(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	w := project.Workspace()
	w.Env = append(w.Env, "TF_VAR_secret="+bundleSecret)
	const base, bundle = "heat_cloud_config.base", "heat_multipart_mime.web"
	write := func(packages, script string) {
		w.Write(fmt.Sprintf(`
variable "secret" { sensitive = true }
resource "terraform_data" "late" { input = "late" }
resource "heat_cloud_config" "base" {
  cloud_config = { packages = %s, password = var.secret, ssh_pwauth = "no", final_message = terraform_data.late.output, run_cmd = [] }
}
locals { script = "#!/bin/sh\necho é ${var.secret}\n" }
resource "heat_multipart_mime" "web" {
  name     = "web"
  boundary = terraform_data.late.output
  parts    = [{ config_id = heat_cloud_config.base.id }, null, %s]
}
resource "heat_multipart_mime" "unknown" { parts = terraform_data.late.output == "" ? [] : ["#!/bin/true"] }
output "same" {
  value = nonsensitive(heat_multipart_mime.web.rendered == provider::heat::multipart(
    [provider::heat::cloud_config(heat_cloud_config.base.cloud_config), local.script], { boundary = terraform_data.late.output }))
}`, packages, script))
	}

	write(`["nginx"]`, "local.script")
	printed := w.Apply()
	acctest.Contains(t, printed, "same = true", `did you mean "runcmd"?`)
	acctest.Lacks(t, printed, bundleSecretForms()...)
	id, rendered := w.Attr(bundle, "id"), w.Attr(bundle, "rendered")
	acctest.Contains(t, rendered, `boundary="late"`, `ssh_pwauth: "no"`, "final_message: late")
	w.Expect(base, "rendered", storedBundle(t, project, w.Attr(base, "id")))
	w.Expect(bundle, "rendered", storedBundle(t, project, id))
	w.Expect(bundle, "rendered", unpackBundle(t, w.Attr(bundle, "rendered_gzip_base64")))
	w.Expect(bundle, "size", strconv.Itoa(len(rendered)))
	w.Expect(base, "name", "cloud-config")

	write(`tolist(["nginx"])`, "local.script")
	w.PlanIsEmpty()

	write(`["nginx"]`, "{ content = local.script, filename = null }")
	acctest.Contains(t, w.Apply(), "0 added, 1 changed, 0 destroyed")
	w.Expect(bundle, "id", id)

	write(`["vim"]`, "local.script")
	w.Env = append(w.Env, "TF_LOG_PROVIDER=trace")
	printed = w.Apply()
	w.Env = w.Env[:len(w.Env)-1]
	acctest.Contains(t, printed, "1 added, 1 changed, 1 destroyed", "tf_rpc=PlanResourceChange")
	acctest.Lacks(t, printed, bundleSecretForms()...)
	if _, err := project.Heat.GetConfig(t.Context(), id); !openstack.IsNotFound(err) {
		t.Fatalf("the replaced bundle is still there: %v", err)
	}

	own := w.Env
	w.Env = append(own[:len(own):len(own)], acctest.NewProject(t).Env()...)
	w.PlanFails("The credentials are for another project or region")
	w.Env = own

	for _, address := range []string{base, bundle} {
		acctest.Must(t, project.Heat.DeleteConfig(t.Context(), w.Attr(address, "id")))
	}
	acctest.Contains(t, w.Apply(), "2 added, 0 changed, 0 destroyed")

	w.Destroy()
	if left, err := project.Heat.ListConfigs(t.Context()); err != nil || len(left) > 0 {
		t.Fatalf("left in Heat: %v, %v", left, err)
	}
}

// The stack both makes configs to import and uses a bundle by its id, as a user's template would.
const bundleStackTemplate = `
heat_template_version: 2018-08-31
parameters: {ours: {type: string}}
resources:
  config:
    type: OS::Heat::CloudConfig
    properties: {cloud_config: {packages: [nginx], password: ` + bundleSecret + `, ssh_pwauth: false}}
  bundle:
    type: OS::Heat::MultipartMime
    properties:
      parts:
        - config: {get_resource: config}
        - {config: "#!/bin/sh\necho é\n", filename: setup.sh, subtype: x-shellscript}
        - {config: {get_param: ours}, type: multipart}
outputs:
  config: {value: {get_resource: config}}
  bundle: {value: {get_resource: bundle}}
`

func makeBundleStack(t *testing.T, project *acctest.Project, ours string) map[string]string {
	t.Helper()
	var reply struct {
		Stack struct {
			ID      string
			Status  string `json:"stack_status"`
			Outputs []struct {
				Key   string `json:"output_key"`
				Value string `json:"output_value"`
			}
		}
	}
	project.Do(openstack.Orchestration, openstack.Request{Method: "POST", Path: []string{"stacks"}, Into: &reply, JSON: map[string]any{
		"stack_name": "bundles", "template": bundleStackTemplate, "parameters": map[string]string{"ours": ours},
	}})
	acctest.Eventually(t, "the stack is made", func() bool {
		project.Do(openstack.Orchestration, openstack.Request{Method: "GET", Path: []string{"stacks", "bundles", reply.Stack.ID}, Into: &reply})
		return reply.Stack.Status != "CREATE_IN_PROGRESS"
	})
	acctest.Contains(t, reply.Stack.Status, "CREATE_COMPLETE")
	outputs := map[string]string{}
	for _, output := range reply.Stack.Outputs {
		outputs[output.Key] = output.Value
	}
	return outputs
}

func TestAccMultipartImportKeepsStoredBytes(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	const ours = `resource "heat_multipart_mime" "ours" {
  name  = "ours"
  parts = [{ content = "#!/bin/sh\necho ours\n", filename = "z.sh" }, { content = "#!/bin/true", filename = "a.sh" }]
}`
	first := project.Workspace()
	first.Write(ours)
	first.Apply()
	oursID := first.Attr("heat_multipart_mime.ours", "id")
	made := makeBundleStack(t, project, oursID)

	w := project.Workspace()
	w.Env = append(w.Env, "TF_VAR_secret="+bundleSecret)
	write := func(configID, bundleID, script string) {
		w.Write(ours, fmt.Sprintf(`
variable "secret" { sensitive = true }
import {
  to = heat_cloud_config.heats
  id = %q
}
import {
  to = heat_multipart_mime.heats
  id = %q
}
import {
  to = heat_multipart_mime.ours
  id = %q
}
resource "heat_cloud_config" "heats" {
  cloud_config = { packages = ["nginx"], password = var.secret, ssh_pwauth = false }
}
resource "heat_multipart_mime" "heats" {
  parts = [{ config_id = heat_cloud_config.heats.id }, %s, { config_id = heat_multipart_mime.ours.id }]
}`, configID, bundleID, oursID, script))
	}
	const script = `"#!/bin/sh\necho é\n"`

	write(made["bundle"], made["config"], script)
	w.PlanFails("does not hold a cloud-config")
	write(made["config"], made["bundle"], `"#!/bin/sh\necho other\n"`)
	acctest.Lacks(t, w.PlanChanges(`id = "`+made["bundle"]+`" -> (known after apply)`), bundleSecretForms()...)

	write(made["config"], made["bundle"], script)
	printed := w.Apply()
	acctest.Contains(t, printed, "3 imported, 0 added, 3 changed, 0 destroyed")
	acctest.Lacks(t, printed, bundleSecretForms()...)
	w.PlanIsEmpty()

	write(made["config"], made["bundle"], "{ content = "+script+" }")
	acctest.Contains(t, w.Apply(), "0 added, 1 changed, 0 destroyed")
	stored := storedBundle(t, project, made["bundle"])
	w.Expect("heat_multipart_mime.heats", "rendered", stored)
	w.Expect("heat_cloud_config.heats", "rendered", storedBundle(t, project, made["config"]))
	w.Expect("heat_multipart_mime.ours", "rendered_gzip_base64", first.Attr("heat_multipart_mime.ours", "rendered_gzip_base64"))
	if got := unpackBundle(t, w.Attr("heat_multipart_mime.heats", "rendered_gzip_base64")); got != stored {
		t.Fatalf("the compressed form holds:\n%s", got)
	}

	w.WriteFile("more.tf", fmt.Sprintf(`
resource "heat_multipart_mime" "missing" { parts = [{ config_id = "0b6f3c1e-8f3a-4c55-9a51-1c2d3e4f5a6b" }] }
resource "heat_multipart_mime" "conflict" { parts = [{ config_id = %q }, "#cloud-config\nssh_pwauth: true"] }`, made["config"]))
	w.PlanFails("parts[0]: its config_id names no software config", "ssh_pwauth is a boolean that parts[0] sets differently")
}

func TestAccMultipartPlansWithoutACloud(t *testing.T) {
	t.Parallel()
	w := acctest.NewWorkspace(t, "TF_VAR_secret="+bundleSecret)
	const common = `
variable "secret" { sensitive = true }
resource "terraform_data" "late" { input = "#!/bin/sh" }
locals {
  late  = terraform_data.late.output
  parts = [provider::heat::cloud_config({ runcmd = ["a"] }), { content = "#!/bin/sh\necho é\n", filename = "a.sh" }]
}`
	w.WriteFile("60k.sh", "#!/bin/sh\n"+strings.Repeat("echo line\n", 6000))
	w.Write(common, `
resource "heat_multipart_mime" "known" { parts = local.parts }
resource "heat_cloud_config" "known" { cloud_config = { runcmd = ["a"] } }
resource "heat_multipart_mime" "large" { parts = [sensitive(file("60k.sh")), "#cloud-config\npackage: [a]\nruncmd: [a: b]"] }
resource "heat_cloud_config" "unknown" { cloud_config = jsondecode(local.late) }
output "checks" {
  value = join(",", [
    nonsensitive(heat_cloud_config.known.rendered) == local.parts[0],
    nonsensitive(heat_multipart_mime.known.rendered) == provider::heat::multipart(local.parts, {}),
    nonsensitive(heat_multipart_mime.known.rendered_gzip_base64) == provider::heat::multipart(local.parts, { encoding = "none" }, { encoding = "gzip+base64" }),
    base64decode(provider::heat::multipart(local.parts, { encoding = "base64", boundary = null })) == provider::heat::multipart(local.parts),
    provider::heat::multipart([provider::heat::multipart(local.parts)]) == provider::heat::multipart(local.parts),
    strcontains(provider::heat::multipart(local.parts, { merge_type = "dict(replace)" }), "X-Merge-Type: dict(replace)\n"),
    issensitive(provider::heat::multipart(["#!/bin/sh\n${var.secret}"])),
    issensitive(provider::heat::cloud_config({ password = var.secret })),
  ])
}
output "late_part" { value = provider::heat::multipart([local.late], { encoding = "gzip+base64" }) }
output "late_option" { value = provider::heat::multipart(local.parts, { encoding = local.late }) }
output "late_value" { value = provider::heat::cloud_config({ a = [local.late] }) }`)
	w.PlanChanges(`checks = "true,true,true,true,true,true,true,true"`,
		"late_part = (known after apply)", "late_option = (known after apply)", "late_value = (known after apply)",
		"The bundle is too large for Nova", "bytes plain", "bytes compressed", "Use rendered_gzip_base64", `parts[1]: line 2: cloud-init does not know the key "package"`,
		"parts[1]: line 3: runcmd[0] is a mapping")

	// The schema walk reports every resource's error at once.
	var faulty, phrases []string
	for i, test := range []struct{ arguments, want string }{
		{`parts = [local.late, { content = "echo", filename = "x.sh" }]`, `parts[1] ("x.sh"): cloud-init would ignore it`},
		{`parts = [{ content = local.late, file_name = "a" }]`, `parts[0] has the unknown key "file_name"; did you mean "filename"?`},
		{`parts = [{ runcmd = ["a"] }]`, "pass it through provider::heat::cloud_config"},
		{`parts = [{ content = 1 }]`, "has a number as its content"},
		{`parts = [{ content = "a", config_id = "b" }]`, "has both content and config_id"},
		{`parts = [{ filename = "a" }]`, "needs content or config_id"},
		{`parts = [["#!/bin/sh"]]`, "concat()"},
		{`parts = toset(["#!/bin/sh"])`, "a set has no order"},
		{`parts = "#!/bin/sh"`, "not a string"},
		{`parts = []`, "at least one part"},
		{"parts = [local.late]\nboundary = \"\"", "boundary must be 1 to 70"},
		{"parts = [local.late]\nmerge_type = \"list(apend)\"", `did you mean "append"?`},
	} {
		faulty, phrases = append(faulty, fmt.Sprintf("resource \"heat_multipart_mime\" \"r%d\" {\n%s\n}", i, test.arguments)), append(phrases, test.want)
	}
	w.Write(common, strings.Join(faulty, "\n"), `
resource "heat_cloud_config" "text" { cloud_config = "runcmd: []" }
output "a" { value = provider::heat::multipart([{ config_id = "a" }]) }
output "b" { value = provider::heat::multipart(local.parts, { encoding = "gzip" }) }
output "c" { value = provider::heat::multipart(local.parts, { boundry = "a" }) }
output "e" { value = provider::heat::multipart(local.parts, null) }
output "d" { value = provider::heat::multipart([local.late, "#cloud-config\na: 1\n b: 2"]) }`)
	acctest.Contains(t, w.Run(1, "validate"), append(phrases,
		"it must be an object, not a string", "a function cannot reach the cloud", "not a known encoding", "must not be null", `did you mean "boundary"?`, "parts[1]: line 3: not valid YAML")...)

	w.WriteFile("1m.sh", "#!/bin/sh\n"+strings.Repeat("\"\"\"\"\n", 110_000))
	w.Write(common, `
resource "heat_multipart_mime" "huge" { parts = [sensitive(file("1m.sh"))] }
resource "heat_cloud_config" "huge" { cloud_config = { runcmd = [sensitive(file("1m.sh"))] } }
resource "heat_multipart_mime" "secret" { parts = ["#cloud-config\npassword: *${var.secret}"] }
resource "terraform_data" "secret" { input = provider::heat::multipart([base64encode("#!/bin/sh\n${var.secret}")]) }`)
	printed := w.PlanFails("The bundle is too large for Heat", "The cloud-config is too large for Heat", "put the value in quotes", "encode only the finished bundle")
	acctest.Lacks(t, printed, bundleSecretForms()...)
}
