terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

resource "heat_node" "check" {
  name_prefix = "cloud-check-"
}

resource "heat_software_config" "check" {
  name   = "cloud-check"
  config = "true"
}

resource "heat_software_deployment" "check" {
  name      = "cloud-check"
  server_id = heat_node.check.id
  config_id = heat_software_config.check.id
  wait      = false # there is no machine to answer
}

output "machines_must_reach" {
  value = nonsensitive(regex("https?://[^/]+", heat_node.check.agent_config))
}
