terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }

  # The address comes from PG_CONN_STR. The lock belongs to a connection, so it dies with its holder.
  backend "pg" {}
}

provider "heat" {
  # One name for this state, the same on every runner. It lets a runner take over what a dead one left.
  owner = "example/pipeline"
}

variable "servers" {
  description = "The names of the machines."
  type        = set(string)
  default     = ["web-1"]
}

variable "message" {
  description = "The text that each machine shows at login."
  default     = "Managed by Terraform"
}

data "heat_agent" "linux" {
  arch = "amd64"
}

# Boot each machine with its node's user_data, from any provider.
resource "heat_node" "server" {
  for_each = var.servers
  name     = each.key
  agent    = data.heat_agent.linux.artifact
}

resource "heat_software_config" "site" {
  name   = "site"
  config = file("${path.module}/site.sh")
  inputs = { message = {} }
}

resource "heat_software_deployment" "site" {
  for_each     = var.servers
  name         = "site"
  server_id    = heat_node.server[each.key].id
  config_id    = heat_software_config.site.id
  input_values = { message = var.message }
}
