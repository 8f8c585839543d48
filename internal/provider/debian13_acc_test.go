//go:build acceptance

package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

// debian13Bundle has a part that keeps Facter, which Ansible runs too, away from the cloud's metadata service.
const debian13Bundle = `
data "heat_agent" "linux" { arch = var.arch }
variable "arch" {}
resource "heat_node" "a" {
  name  = "debian-13"
  agent = data.heat_agent.linux.artifact
}
resource "heat_multipart_mime" "a" {
  name = "debian-13"
  parts = concat(local.before, [heat_node.a.user_data], [
    provider::heat::cloud_config({
      write_files = [{
        path    = "/etc/facter/facter.conf"
        content = "facts: { blocklist: [ec2_metadata, ec2_userdata, az_metadata, gce, cloud] }\n"
      }]
    }),
  ], local.after)
}
locals {
  before = [
    "#cloud-boothook\n#!/bin/sh\necho 1 > /order\n",
    { filename = "z.sh", content = "#!/bin/sh\r\necho 2 ✓ >> /order\r\n" },
    "#cloud-config\nruncmd:\n  - echo 3 >> /order\nwrite_files:\n  - {path: /first, content: kept}\n",
  ]
  after = [
    "## template: jinja\n#cloud-config\nruncmd:\n  - echo 4 {{ v1.distro_release }} >> /order\n",
    { filename = "a.sh", content = "#!/bin/sh\necho 5 $(cat /first) >> /order\n" },
  ]
}
`

// debian13Text means something to the shell, to Puppet, to hiera and to Jinja.
const debian13Text = `it's "$HOME" \ %{facts.kernel} {{ 1 + 1 }} ✓`

const debian13Deployments = `
module "example" {
  source           = "./example"
  database_node_id = heat_node.a.id
  web_node_id      = heat_node.a.id
}
locals {
  inputs = { text = {}, db = { type = "Json" } }
  configs = {
    script = { group = "script", options = null, config = <<-EOT
      #!/bin/sh -e
      printf '["%s",%s]' "$(cat /order | tr '\n' ,)" "$db" >"$heat_outputs_path.seen"
      printf %s "$text" >"$heat_outputs_path.text"
    EOT
    }
    facts = { group = "puppet", options = { exports = { seen = { variable = "seen" }, text = { file = "/from-facts" } } }, config = <<-EOT
      $seen = [$facts['puppetversion'].split('[.]')[0], $facts['db']]
      file { '/from-facts': content => $facts['text'] }
    EOT
    }
    hiera = { group = "puppet", config = "class shop (String $text = lookup('text')) { $seen = lookup('db') }\ninclude shop"
      options = { enable_hiera = true, enable_facter = false, exports = { seen = { variable = "shop::seen" }, text = { variable = "shop::text" } } }
    }
    ansible = { group = "ansible", options = null, config = <<-EOT
      - hosts: localhost
        tasks:
          - copy: {dest: "{{ heat_outputs_path }}.text", content: "{{ text }}"}
          - copy:
              dest: "{{ heat_outputs_path }}.seen"
              content: "{{ [ansible_version.minor, ansible_facts.distribution_release, db] | to_json(separators=[',', ':']) }}"
    EOT
    }
  }
}
variable "text" {}
resource "heat_software_config" "each" {
  for_each = local.configs
  name     = each.key
  group    = each.value.group
  config   = each.value.config
  options  = each.value.options
  inputs   = local.inputs
  outputs  = { seen = {}, text = {} }
}
resource "heat_software_deployment" "each" {
  for_each     = local.configs
  name         = each.key
  server_id    = heat_node.a.id
  config_id    = heat_software_config.each[each.key].id
  input_values = { text = var.text, db = { ports = [1, "{{ 2 }}"] } }
}
`

const debian13Failures = `
resource "heat_software_config" "broken" {
  for_each = {
    puppet  = "\nexec { 'migrate': command => '/bin/false' }"
    ansible = <<-EOT
      - hosts: localhost
        gather_facts: false
        tasks:
          - {fail: {msg: tolerated}, ignore_errors: true}
          - {name: Start the app, shell: "echo no such unit >&2; exit 5"}
    EOT
  }
  name   = "broken-${each.key}"
  group  = each.key
  config = each.value
}
resource "heat_software_deployment" "broken" {
  for_each  = heat_software_config.broken
  name      = each.value.name
  server_id = heat_node.a.id
  config_id = each.value.id
}
`

func TestAccDebian13RunsABundleAndEachHook(t *testing.T) {
	t.Parallel()
	w := acctest.NewProject(t).Workspace()
	w.Env = append(w.Env, "TF_VAR_arch="+runtime.GOARCH, "TF_VAR_text="+debian13Text)
	w.Write(debian13Bundle)
	w.Apply()
	machine := acctest.BootDebian13(t, []byte(w.Attr("heat_multipart_mime.a", "rendered")))
	acctest.Contains(t, machine.Shell("cloud-init --version"), "cloud-init 25.")
	// Loading Facter resolves no fact.
	acctest.Contains(t, machine.Shell(`ruby -r facter -e 'puts Facter::Options[:blocked_facts]'`), "ec2_metadata", "ec2_userdata", "cloud")

	acctest.Must(t, os.CopyFS(filepath.Join(w.Dir, "example"), os.DirFS(filepath.Join(releasetest.Root(t), "examples/puppet"))))
	w.Write(debian13Bundle, debian13Deployments)
	w.Run(0, "get")
	w.Apply()
	const db = `{"ports":[1,"{{ 2 }}"]}`
	for name, seen := range map[string]string{
		"script":  `["1,2 ✓,3,4 trixie,5 kept,",` + db + `]`,
		"facts":   `["8",` + db + `]`,
		"hiera":   db,
		"ansible": `[19,"trixie",` + db + `]`,
	} {
		address := fmt.Sprintf("heat_software_deployment.each[%q]", name)
		w.Expect(address, "outputs.seen", seen)
		w.Expect(address, "outputs.text", debian13Text)
	}
	w.Expect("module.example.heat_software_deployment.web", "outputs.settings", "host = "+machine.Name+"\nport = 5432\n")
	w.PlanIsEmpty()

	w.Write(debian13Bundle, debian13Deployments, debian13Failures)
	printed := w.ApplyFails("Puppet failed: - Exec[migrate] at manifest.pp:2", "'/bin/false' returned 1",
		"Ansible failed: - TASK [Start the app]: non-zero return code: no such unit")
	acctest.Lacks(t, printed, "- TASK [fail]")
	w.Destroy()
}
