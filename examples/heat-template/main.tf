# Publishes the part of user data that installs heat-agent, for servers that a Heat template makes.
#
#   terraform init
#   terraform apply -var agent_url=https://mirror.example.com/heat-agent
#   # Copy dist/heat-agent to that URL, then:
#   openstack stack create --wait -t server.yaml web \
#     --parameter agent_boot="$(terraform output -raw agent_boot)" \
#     --parameter image=debian-12 --parameter flavor=m1.small --parameter network=private

terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

variable "agent_url" {
  description = "Where servers can download the agent. They check its digest."
  type        = string
}

data "heat_agent" "linux" {
  arch        = "amd64"
  url         = var.agent_url
  output_path = "${path.module}/dist/heat-agent"
}

resource "heat_software_config" "agent_boot" {
  name   = "heat-agent-boot"
  group  = "Heat::Ungrouped"
  config = data.heat_agent.linux.boot_script
}

output "agent_boot" {
  description = "The software config to give a server as its user_data."
  value       = heat_software_config.agent_boot.id
}
