data "heat_agent" "linux" {}

resource "heat_node" "web" {
  for_each = toset(["web-1", "web-2"])
  name     = each.key
  agent    = data.heat_agent.linux.artifact
}

# terraform apply -invoke=action.heat_run.disks
action "heat_run" "disks" {
  config {
    servers = { for name, node in heat_node.web : name => node.id }
    script  = "df -h /"
  }
}
