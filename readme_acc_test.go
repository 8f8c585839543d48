//go:build acceptance

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// readmeBlock returns the README's first block of code in a language.
func readmeBlock(t *testing.T, language string) string {
	t.Helper()
	readme, err := os.ReadFile("README.md")
	acctest.Must(t, err)
	_, rest, opened := strings.Cut(string(readme), "```"+language+"\n")
	example, _, closed := strings.Cut(rest, "```")
	if !opened || !closed {
		t.Fatalf("README.md has no block of %s", language)
	}
	return example
}

func TestAccReadmeExampleIsTheServerExample(t *testing.T) {
	t.Parallel()
	server, err := os.ReadFile("examples/server/main.tf")
	acctest.Must(t, err)
	if readmeBlock(t, "hcl") != string(server) {
		t.Error("the example in README.md differs from examples/server/main.tf")
	}
}

func TestAccReadmeReleaseIsInTheReleaseExample(t *testing.T) {
	t.Parallel()
	release, err := os.ReadFile("examples/release/main.tf")
	acctest.Must(t, err)
	if !strings.Contains(string(release), readmeBlock(t, "terraform")) {
		t.Error("the release in README.md is not in examples/release/main.tf")
	}
}

var startedRun = regexp.MustCompile(`msg="run started" name=site .*action=(\w+)`)

// actionsRun returns what the example's deployment has run on the machine's present disk, in order.
func actionsRun(machine *acctest.Machine) (actions []string) {
	for _, match := range startedRun.FindAllStringSubmatch(machine.Shell("journalctl --sync; journalctl --no-pager --unit heat-agent"), -1) {
		actions = append(actions, match[1])
	}
	return actions
}

func TestAccReadmeExampleOnNova(t *testing.T) {
	t.Parallel()
	acctest.Needs(t, acctest.Nova)
	const server, deployment = "openstack_compute_instance_v2.web", "heat_software_deployment.site"
	project, example := acctest.NewProject(t), readmeBlock(t, "hcl")
	w := project.Workspace()
	useOpenStackProvider(t, w)
	acctest.Must(t, os.Remove(filepath.Join(w.Dir, "versions.tf")))
	w.Env = append(w.Env, "TF_VAR_image=debian-12", "TF_VAR_flavor=m1.small", "TF_VAR_network=private")
	t.Cleanup(func() {
		if _, left := w.State()[server]; left { // or its machine would run as long as the lab
			project.OpenStack("server", "delete", w.Attr(server, "id"))
		}
	})

	w.Write(example)
	acctest.Contains(t, w.Apply(), `url = "http://web-1:8080/"`)
	id := w.Attr(server, "id")
	machine := acctest.NovaMachine(t, id)
	expect := func(release string, actions ...string) {
		t.Helper()
		w.Expect(server, "id", id)
		acctest.Contains(t, machine.Shell("cat /etc/os-release"), `VERSION_ID="`+release+`"`)
		acctest.Contains(t, machine.Shell("cat /var/www/html/index.html"), "<h1>Hello</h1>")
		if got := actionsRun(machine); !slices.Equal(got, actions) {
			t.Fatalf("the machine has run %q, want %q", got, actions)
		}
		w.PlanIsEmpty()
	}
	expect("12", "CREATE")

	w.Write(strings.Replace(example, "8080", "9090", 1))
	acctest.Contains(t, w.Apply(), "0 added, 1 changed, 0 destroyed", `url = "http://web-1:9090/"`)
	expect("12", "CREATE", "UPDATE")

	w.Env = append(w.Env, "TF_VAR_image=debian-13")
	acctest.Contains(t, w.Apply(), deployment+" will be updated in-place", "0 added, 2 changed, 0 destroyed", `url = "http://web-1:9090/"`)
	expect("13", "CREATE")

	t.Log("a server that Nova still has is not gone, however silent it is")
	w.WriteFile("cleanup.tf", `
resource "heat_software_config" "cleanup" {
  name   = "cleanup"
  config = "true"
}
resource "heat_software_deployment" "cleanup" {
  name        = "cleanup"
  server_id   = heat_node.web.id
  instance_id = openstack_compute_instance_v2.web.id
  config_id   = heat_software_config.cleanup.id
  actions     = ["DELETE"]
  timeouts { delete = "20s" }
}`)
	w.Apply()
	machine.Shell("systemctl stop heat-agent")
	acctest.Contains(t, w.Run(1, "destroy", "-auto-approve", "-target=heat_software_deployment.cleanup"), `DELETE of deployment "cleanup" failed`, "never picked")
	project.OpenStack("server", "delete", "--wait", id)
	acctest.Contains(t, w.Destroy(), `DELETE of deployment "cleanup" was withdrawn`)
	if servers := project.OpenStack("server", "list", "--format", "value"); strings.TrimSpace(servers) != "" {
		t.Errorf("Nova still has %s", servers)
	}
	if configs := project.ConfigNames(); configs != "" {
		t.Errorf("Heat still has the configs %s", configs)
	}
}
