//go:build acceptance

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// projectNodes keep Facter, which Ansible runs too, away from the cloud's metadata service.
const projectNodes = `
variable "arch" {}
variable "vault_password" { ephemeral = true }
data "heat_agent" "linux" { arch = var.arch }
resource "heat_node" "web" {
  for_each = toset(["web-1", "web-2"])
  name     = each.key
  agent    = data.heat_agent.linux.artifact
}
resource "heat_multipart_mime" "web" {
  for_each = heat_node.web
  name     = each.key
  parts = [each.value.user_data, provider::heat::cloud_config({
    write_files = [{ path = "/etc/facter/facter.conf", content = "facts: { blocklist: [ec2_metadata, ec2_userdata, az_metadata, gce, cloud] }\n" }]
  })]
}
locals { nodes = { for name, node in heat_node.web : name => node.id } }
`

const projectModules = `
module "install" {
  source = "./examples/ansible-install"
  nodes  = local.nodes
}
module "ansible" {
  depends_on     = [module.install]
  source         = "./examples/ansible-project"
  nodes          = local.nodes
  vault_password = var.vault_password
}
module "puppet" {
  source = "./examples/control-repository"
  nodes  = local.nodes
}
resource "heat_software_deployment" "user" {
  name      = "user"
  server_id = local.nodes["web-2"]
  run_as    = "app"
  script    = "systemctl --user is-active default.target >\"$heat_outputs_path.state\""
}
`

// startUserManager does what pam_systemd would, which the lab's machines lack.
const startUserManager = `useradd --create-home --uid 4000 app
mkdir /etc/systemd/system/user@4000.service.d
printf '[Service]\nEnvironment=XDG_RUNTIME_DIR=/run/user/4000\n' >/etc/systemd/system/user@4000.service.d/dir.conf
systemctl daemon-reload
systemctl start user@4000.service`

func TestAccProjectsRunOnDebian12And13(t *testing.T) {
	t.Parallel()
	const vaultPassword = "open-sesame-4417"
	w := acctest.NewProject(t).Workspace()
	log := filepath.Join(t.TempDir(), "log")
	w.Env = append(w.Env, "TF_VAR_arch="+runtime.GOARCH, "TF_VAR_vault_password="+vaultPassword)
	w.Write(projectNodes)
	w.Apply()
	userData := func(name string) []byte {
		return []byte(w.Attr(fmt.Sprintf("heat_multipart_mime.web[%q]", name), "rendered"))
	}
	debian12, debian13 := acctest.BootDebian12WithTools(t, userData("web-1")), acctest.BootDebian13(t, userData("web-2"))
	for _, machine := range []*acctest.Machine{debian12, debian13} {
		// Loading Facter resolves no fact.
		acctest.Contains(t, machine.Shell(`ruby -r facter -e 'puts Facter::Options[:blocked_facts]'`), "ec2_metadata", "ec2_userdata", "cloud")
	}
	debian13.Shell(startUserManager)

	for _, name := range []string{"examples/ansible-install", "examples/ansible-project", "examples/control-repository"} {
		acctest.Must(t, os.CopyFS(filepath.Join(w.Dir, name), os.DirFS(name)))
		w.WriteFile(filepath.Join(name, "versions.tf"), acctest.RequiredProviders)
	}
	w.Write(projectNodes, projectModules)
	w.Run(0, "get")
	w.Env = append(w.Env, "TF_LOG=debug", "TF_LOG_PATH="+log)
	printed := w.Apply()
	const read = "cat /etc/shop.conf /etc/motd; ls /run/shop.reload; test ! -e /etc/shop-db.conf"
	acctest.Contains(t, debian12.Shell(read), "name = web-1 workers = 4 database = 192.0.2.21:5433 password = plum-7731 Port 8080, run by shop")
	acctest.Contains(t, debian13.Shell(read), "name = web-2 workers = 8 database = 192.0.2.21:5433 password = plum-7731 Port 8013, run by shop")
	w.Expect("heat_software_deployment.user", "outputs.state", "active\n")
	w.PlanIsEmpty()

	for _, path := range []string{log, filepath.Join(w.Dir, "terraform.tfstate")} {
		text, err := os.ReadFile(path)
		acctest.Must(t, err)
		acctest.Contains(t, string(text), "heat_software_deployment_group")
		acctest.Lacks(t, printed+string(text), vaultPassword)
	}
	for _, machine := range []*acctest.Machine{debian12, debian13} {
		// The vault's content is there to be found, and the brackets keep the search itself out of what it finds.
		found := machine.Shell("grep -rlsD skip -e 'open-sesame-441[7]' -e 'plum-773[1]' /etc /home /root /run /tmp /var /dev/shm || true")
		if found != "/etc/shop.conf\n" {
			t.Errorf("the vault or its password is in:\n%s", found)
		}
		acctest.Lacks(t, machine.Shell("cat /etc/shop.conf"), vaultPassword)
	}
	w.Destroy()
}
