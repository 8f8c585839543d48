data "heat_agent" "arm" {
  arch        = "arm64"
  output_path = "${path.root}/mirror/heat-agent" # to upload to your own mirror
}

resource "heat_node" "edge" {
  name      = "edge-1"
  agent     = data.heat_agent.arm.artifact
  agent_url = "https://mirror.example.com/${data.heat_agent.arm.sha256}/heat-agent"
}
