data "heat_agent" "linux" {
  arch = "amd64"
}

resource "heat_node" "web" {
  name  = "web-1"
  agent = data.heat_agent.linux.artifact
}

# Give this to any server resource whose image runs cloud-init.
output "user_data" {
  value     = heat_node.web.user_data
  sensitive = true
}
