variable "nodes" {
  description = "The id of each server's heat_node."
  type        = map(string)
}

# With an empty config, the repository's own manifests/site.pp is applied.
resource "heat_software_config" "puppet" {
  name   = "puppet"
  group  = "puppet"
  files  = { "." = { source = "${path.module}/control" } }
  config = ""
  inputs = { role = {} }
}

resource "heat_software_deployment_group" "puppet" {
  name         = "puppet"
  servers      = var.nodes
  config_id    = heat_software_config.puppet.id
  input_values = { role = "web" }
}
