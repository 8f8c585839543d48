//go:build acceptance

package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/releasetest"
)

const firstDeployment = `
data "heat_agent" "linux" {}
resource "heat_node" "web" {
  name  = "web"
  agent = data.heat_agent.linux.artifact
}
resource "heat_software_config" "hello" {
  name   = "hello"
  config = "#!/bin/sh\necho hello from $(hostname)"
}
resource "heat_software_deployment" "hello" {
  name      = "hello"
  server_id = heat_node.web.id
  config_id = heat_software_config.hello.id
}`

// shell runs a script that must succeed, with none of the calling make's settings.
func shell(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	command := exec.Command("bash", "-euo", "pipefail", "-c", script)
	command.Dir, command.Env = dir, append(append(os.Environ(), "MAKEFLAGS=", "MAKELEVEL="), env...)
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, printed)
	}
	return string(printed)
}

// deployFromHome starts from an empty directory and the CLI's default settings, and ends with a script run on a machine.
func deployFromHome(t *testing.T, home string) (*acctest.Workspace, *acctest.Machine) {
	w := acctest.NewProject(t).Workspace()
	w.WriteFile("empty.tfrc", "")
	w.Env = append(w.Env, "HOME="+home, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "TF_DISABLE_PLUGIN_TLS=", "TF_CLI_CONFIG_FILE="+filepath.Join(w.Dir, "empty.tfrc"))
	w.Write(firstDeployment)
	acctest.Contains(t, w.Run(0, "init"), "Installed terraformproviderheat/heat v")
	w.Apply("-target=heat_node.web")
	machine := acctest.Boot(t, []byte(w.Attr("heat_node.web", "user_data")))
	w.Apply()
	w.Expect("heat_software_deployment.hello", "stdout", "hello from "+machine.Name+"\n")
	return w, machine
}

// Both ways in build what is committed, each in a clone of its own.
func TestAccBothWaysInEndInADeploymentWithTheSameAgent(t *testing.T) {
	t.Parallel()
	source, release := t.TempDir(), t.TempDir()
	clone := `git clone --quiet "file://$ORIGIN" clone; cd clone; `
	origin := "ORIGIN=" + releasetest.Root(t)

	shell(t, source, clone+`make install PLUGIN_DIR="$OLDPWD/.terraform.d/plugins"`, origin)
	installed, _ := deployFromHome(t, source)

	shell(t, release, `
		export GNUPGHOME=$(mktemp -d)
		trap 'gpgconf --kill all; rm -rf "$GNUPGHOME"' EXIT
		gpg --batch --passphrase '' --quick-generate-key test rsa2048 sign
		`+clone+`
		make dist QUICK=1 GPG_FINGERPRINT=test
		gpg --verify dist/*_SHA256SUMS.sig dist/*_SHA256SUMS
		for host in registry.terraform.io registry.opentofu.org; do
		  install -D -t "../.terraform.d/plugins/$host/terraformproviderheat/heat" dist/terraform-provider-heat_*_linux_amd64.zip
		done`, origin)
	unzipped, machine := deployFromHome(t, release)

	dist := filepath.Join(release, "clone", "dist")
	acctest.Contains(t, shell(t, dist, "cat *_SHA256SUMS"), "_manifest.json", "_linux_amd64.zip", "_linux_arm64.deb", "_linux_amd64.rpm", "heatctl_")
	read := func(pattern string) []byte {
		content, err := os.ReadFile(filepath.Join(dist, strings.TrimSpace(shell(t, dist, "ls "+pattern))))
		acctest.Must(t, err)
		return content
	}
	digest := fmt.Sprintf("%x", sha256.Sum256(read("heat-agent_*_linux_amd64")))
	installed.Expect("data.heat_agent.linux", "sha256", digest)
	unzipped.Expect("data.heat_agent.linux", "sha256", digest)

	ran := shell(t, dist, `install heatctl_*_linux_amd64 heatctl; ./heatctl run web -- hostname`, unzipped.Env...)
	if ran != machine.Name+"\n" {
		t.Errorf("the released heatctl printed %q", ran)
	}

	// The lab's machines have no rpm, so that package is installed in a directory, and must put there what the other does.
	shell(t, dist, `rpm --root "$PWD/from-rpm" --dbpath /db --install heat-agent_*_linux_amd64.rpm
		dpkg --extract heat-agent_*_linux_amd64.deb from-deb
		diff --recursive from-rpm/usr from-deb/usr
		from-rpm/usr/bin/heat-agent version`)

	// The package's own unit takes over from the boot script's.
	machine.WriteFile("/var/tmp/agent.deb", read("heat-agent_*_linux_amd64.deb"))
	machine.Shell(`systemctl disable --now heat-agent; rm /etc/systemd/system/heat-agent.service /usr/local/bin/heat-agent
		dpkg --install /var/tmp/agent.deb; systemctl daemon-reload; systemctl enable --now heat-agent`)
	unzipped.Apply("-replace=heat_software_deployment.hello")
	unzipped.Expect("heat_software_deployment.hello", "stdout", "hello from "+machine.Name+"\n")
}

// With no cloud and no refresh, the plan shows only what the provider makes of the state.
func TestAccReleasedStatesPlanNoChange(t *testing.T) {
	t.Parallel()
	for _, state := range releasetest.Paths(t, "state.json") {
		w := acctest.NewWorkspace(t)
		acctest.Must(t, os.CopyFS(w.Dir, os.DirFS(filepath.Dir(state))))
		stored, err := os.ReadFile(state)
		acctest.Must(t, err)
		if strings.Contains(w.Run(0, "version"), "OpenTofu") {
			stored = []byte(strings.ReplaceAll(string(stored), "registry.terraform.io", "registry.opentofu.org"))
		}
		w.WriteFile("terraform.tfstate", string(stored))
		// Terraform itself plans an update, which reaches no provider, where an attribute has become sensitive.
		w.Run(0, "plan", "-refresh=false", "-out=plan")
		var plan struct {
			Resources []struct {
				Address string
				Change  struct {
					Before, After any
					Actions       []string
				}
			} `json:"resource_changes"`
		}
		shown := w.Run(0, "show", "-json", "plan")
		acctest.Must(t, json.Unmarshal([]byte(shown[strings.Index(shown, "{"):]), &plan))
		for _, resource := range plan.Resources {
			if change := resource.Change; len(change.Actions) != 1 || !reflect.DeepEqual(change.Before, change.After) {
				t.Errorf("%s: %+v", resource.Address, change)
			}
		}
		if len(plan.Resources) == 0 {
			t.Error("the plan has no resource")
		}
		acctest.Contains(t, w.Run(0, "show"), `"url" = "port 8080"`, "CREATE_COMPLETE", "IN_PROGRESS")
	}
}
