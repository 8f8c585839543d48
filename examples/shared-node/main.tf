data "heat_node" "web" { name = "web-1" }

resource "heat_software_deployment" "motd" {
  name      = "motd"
  server_id = data.heat_node.web.id
  files     = { "/etc/motd" = { content = "This server is managed by Terraform.\n" } }
}
