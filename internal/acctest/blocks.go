package acctest

import (
	"fmt"
	"strings"
)

const WebNode = "heat_node.web"

const WebNodeBlock = `
resource "heat_node" "web" {
  name          = "web"
  poll_interval = "1s"
}
`

const OwnerArgument = `owner = "prod/web"`

func NodeWith(lines ...string) string {
	return fmt.Sprintf("data \"heat_agent\" \"linux\" { output_path = \"out/heat-agent\" }\nresource \"heat_node\" \"web\" {\n%s\n}\n", strings.Join(lines, "\n"))
}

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

// OnServer is NoteDeployment for a server that is no heat_node.
func OnServer(serverID, name string, lines ...string) string {
	return strings.Replace(NoteDeployment(name, 1, lines...), "heat_node.web.id", serverID, 1)
}

func ImportBlock(address, id string) string {
	return fmt.Sprintf("import {\n  to = %s\n  id = %q\n}\n", address, id)
}
