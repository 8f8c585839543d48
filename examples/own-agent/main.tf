data "heat_agent" "linux" {
  output_path = "${path.root}/heat-agent"
}

resource "heat_node" "web" {
  name = "web-1"
}

output "agent_config" {
  value     = heat_node.web.agent_config
  sensitive = true
}
