//go:build acceptance

package node_test

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/history"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// nodeFile reads a path from a node, whose id is an HCL expression.
func nodeFile(name, serverID, path string, lines ...string) string {
	return fmt.Sprintf("ephemeral \"heat_node_file\" %q {\n  server_id = %s\n  path = %q\n  %s\n}\n", name, serverID, path, strings.Join(lines, "\n  "))
}

// holds is a line for nodeFile that fails the plan unless a condition is true.
func holds(condition string) string {
	return fmt.Sprintf("lifecycle {\n postcondition {\n condition = %s\n error_message = \"wrong result\"\n }\n}", condition)
}

func TestAccNodeFile(t *testing.T) {
	t.Parallel()
	if !strings.Contains(acctest.NewWorkspace(t).Run(0, "providers", "schema", "-json"), `"write_only"`) {
		t.Skip("ephemeral resources and write-only arguments need version 1.11 of the CLI")
	}
	const db, patient = "heat_node.web.id", `timeout = "3m"`
	project, dir := acctest.NewProject(t), t.TempDir()
	w, file := project.Workspace(), func(name string) string { return filepath.Join(dir, name) }
	otherProject := acctest.NewProject(t)
	// The first script writes the name of another project's user, with which a second provider block then signs in.
	base := acctest.WebNodeBlock + fmt.Sprintf(`
resource "heat_software_config" "write" {
  name   = "write"
  config = "printf %[1]s >%[2]s/name"
}
resource "heat_software_deployment" "write" {
  name      = "write"
  server_id = heat_node.web.id
  config_id = heat_software_config.write.id
}
resource "heat_software_config" "use" {
  name   = "use"
  config = "printf %%s \"$name\" >%[2]s/received"
}
resource "heat_software_deployment" "use" {
  name                     = "use"
  server_id                = heat_node.web.id
  config_id                = heat_software_config.use.id
  secret_inputs_wo         = { name = ephemeral.heat_node_file.name.content }
  secret_inputs_wo_version = 1
}
`, otherProject.Name, dir)
	other := `
provider "heat" {
  alias       = "other"
  user_name   = ephemeral.heat_node_file.name.content
  tenant_name = ephemeral.heat_node_file.name.content
}
resource "heat_software_config" "other" {
  provider = heat.other
  name     = "other"
  config   = "true"
}
`
	name := func(timeout string) string {
		return nodeFile("name", db, file("name"), "after = heat_software_deployment.write.status", timeout)
	}

	t.Log("a first plan passes with no node and no file, and the value reaches a deployment and a provider")
	w.Write(base, other, name(patient))
	w.Run(0, "plan", "-out=plan")
	apply := w.Start("apply", "plan")
	var agent *acctest.Agent
	acctest.Eventually(t, "the node exists", func() bool {
		if found, err := project.Nodes().Find(t.Context(), "web"); err == nil && project.Nodes().CheckKey(t.Context(), found) == nil {
			agent = acctest.StartAgent(t, found.AgentConfig, "mine")
		}
		return agent != nil || apply.Exited()
	})
	if printed, code := apply.Wait(); code != 0 {
		t.Fatal(printed)
	}
	if received, _ := os.ReadFile(file("received")); string(received) != otherProject.Name || otherProject.ConfigNames() != "other" {
		t.Fatalf("the script got %q, and the other project has the configs %q", received, otherProject.ConfigNames())
	}
	w.Write(base, name(patient), other, fmt.Sprintf(`
resource "heat_software_config" "long" {
  name   = "long"
  config = "touch %[1]s/started; while [ -e %[1]s/started ]; do sleep 0.2; done"
}
resource "heat_software_deployment" "long" {
  name      = "long"
  server_id = heat_node.web.id
  config_id = heat_software_config.long.id
  wait      = false
}`, dir))
	w.Apply()
	acctest.Eventually(t, "the long run has started", func() bool { _, err := os.Stat(file("started")); return err == nil })
	container, id := w.Attr(acctest.WebNode, "container"), fmt.Sprintf("%q", w.Attr(acctest.WebNode, "id"))
	before := project.SwiftNames(container, "")

	t.Log("during that run, files come back exactly")
	largest := make([]byte, wire.MaxReadBytes)
	_, _ = rand.Read(largest)
	for name, content := range map[string]string{"largest": string(largest), "too-large": string(largest) + "!", "empty": "", "decomposed": "cafe\u0301"} {
		acctest.Must(t, os.WriteFile(file(name), []byte(content), 0o600))
	}
	reader := project.Workspace()
	reader.Write(
		nodeFile("largest", id, file("largest"), patient, `instance_id = "mine"`, holds(fmt.Sprintf(
			`self.content == null && self.sha256 == "%x" && self.content_base64 == filebase64(%q)`, sha256.Sum256(largest), file("largest")))),
		nodeFile("empty", id, file("empty"), patient, holds(`self.content == ""`)),
		nodeFile("decomposed", id, file("decomposed"), patient, holds(`self.content == null && self.content_base64 == "Y2FmZcyB"`)))
	acctest.Contains(t, reader.Run(0, "plan"), "Terraform would change the file's text")

	t.Log("what cannot be read says why")
	acctest.Must(t, syscall.Mkfifo(file("pipe"), 0o600))
	old, unbooted := project.NewNode("old"), project.NewNode("unbooted")
	acctest.Must(t, project.Objects.Put(t.Context(), old.Container(), "status", wire.Encode(wire.Status{Format: 1, AgentVersion: "0.2.0"})))
	reader.Write(nodeFile("missing", id, file("missing"), patient), nodeFile("directory", id, dir, patient), nodeFile("pipe", id, file("pipe"), patient),
		nodeFile("device", id, "/dev/zero", patient), nodeFile("large", id, file("too-large"), patient),
		nodeFile("gone", `"6f1c0d0e-0000-4000-8000-000000000000"`, "/a"), nodeFile("old", fmt.Sprintf("%q", old.ID), "/a"),
		nodeFile("unbooted", fmt.Sprintf("%q", unbooted.ID), "/a", `timeout = "5s"`), nodeFile("other", id, "/a", `instance_id = "theirs"`, `timeout = "5s"`))
	reader.PlanFails(file("missing")+" does not exist", dir+" is a directory", "is a named pipe", "/dev/zero is a device", "larger than the limit of 524288 bytes",
		"is not the id of a heat_node", "lacks heat_node_file", "No agent has ever reported", `has the instance id "mine"`)
	readOnly := project.As("reader").Workspace()
	readOnly.Write(nodeFile("name", id, file("name")))
	if strings.Contains(readOnly.Run(0, "version"), "OpenTofu") { // it takes no unknown value from an ephemeral resource
		readOnly.PlanFails(`only the role "reader"`, "not wholly known")
	} else {
		acctest.Contains(t, readOnly.Run(0, "plan"), "No heat_node_file was read")
	}

	t.Log("a silent machine fails a destroy, leaves nothing in the store, and can be destroyed without a refresh")
	agent.Freeze()
	w.Write(base, name(`timeout = "10s"`), other)
	acctest.Contains(t, w.Run(1, "destroy", "-auto-approve"), "did not answer within 10s", "-refresh=false", "count = 0", "plan -target=")
	for _, object := range project.SwiftNames(container, "") {
		if strings.HasPrefix(object, history.Prefix) {
			continue
		}
		if !slices.Contains(before, object) && !strings.HasSuffix(object, "-progress") { // the long run's may have come since
			t.Errorf("the reads have left %s in the node's container", object)
		}
	}
	agent.Thaw()
	acctest.Must(t, os.Remove(file("started")))
	w.Write(base, name(patient), strings.Split(other, "resource")[0])
	w.Apply()
	agent.Kill()
	w.Run(0, "destroy", "-auto-approve", "-refresh=false")
	if left := project.ConfigNames() + otherProject.ConfigNames(); left != "" {
		t.Errorf("Heat still has the configs %s", left)
	}
}
