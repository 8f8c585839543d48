package acctest

import (
	"fmt"
	"strings"
)

// WebNode is the address of the node in WebNodeBlock and NodeWith.
const WebNode = "heat_node.web"

// WebNodeBlock is a node whose agent polls every second.
const WebNodeBlock = `
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "1s"
}
`

// OwnerArgument is a line for a provider block that lets it take over what a killed apply has left.
const OwnerArgument = `owner = "prod/web"`

// NodeWith is a node with the given lines, and data.heat_agent.linux for them to use.
func NodeWith(lines ...string) string {
	return fmt.Sprintf("data \"heat_agent\" \"linux\" { output_path = \"out/heat-agent\" }\nresource \"heat_node\" \"web\" {\n%s\n}\n", strings.Join(lines, "\n"))
}

// CountingDeployment outputs its machine's host name and how often it has run there. It writes to /var/tmp, so it is for a Machine.
func CountingDeployment(nodeAddress string, lines ...string) string {
	return fmt.Sprintf(`
resource "heat_software_config" "count" {
  name    = "count"
  config  = "#!/bin/sh\necho run >>/var/tmp/runs; printf '%%s %%s' $(hostname) $(wc -l </var/tmp/runs) >$heat_outputs_path.seen"
  outputs = { seen = {} }
}
resource "heat_software_deployment" "count" {
  name      = "count"
  server_id = %s.id
  config_id = heat_software_config.count.id
  %s
}`, nodeAddress, strings.Join(lines, "\n"))
}

// NoteDeployment runs FaultLab.NoteConfig on WebNode, with any further lines in it.
func NoteDeployment(name string, value int, lines ...string) string {
	return fmt.Sprintf(`
resource "heat_software_deployment" %[1]q {
  name         = %[1]q
  server_id    = heat_node.web.id
  config_id    = heat_software_config.note.id
  input_values = { value = %d }
  %s
}
`, name, value, strings.Join(lines, "\n  "))
}

// OnServer is NoteDeployment on another server, whose id is given as an HCL expression.
func OnServer(serverID, name string, lines ...string) string {
	return strings.Replace(NoteDeployment(name, 1, lines...), "heat_node.web.id", serverID, 1)
}

// ImportBlock imports an id to an address.
func ImportBlock(address, id string) string {
	return fmt.Sprintf("import {\n  to = %s\n  id = %q\n}\n", address, id)
}
