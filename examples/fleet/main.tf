# Rolls a release out to web servers, two at a time, and keeps their agents up to date.
# Boot one machine with each entry of the user_data output; the apply waits for them.

terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

variable "servers" {
  description = "The names of the web servers."
  type        = set(string)
  default     = ["web-1", "web-2", "web-3", "web-4"]
}

variable "release" {
  description = "The release to put on every server."
  type        = string
  default     = "1.0.0"
}

variable "directory" {
  description = "Where the servers keep the site."
  type        = string
  default     = "/srv/shop"
}

data "heat_agent" "linux" {}

resource "heat_node" "web" {
  for_each      = var.servers
  name_prefix   = "${each.key}-" # with a fixed name, a replacement could not be created first
  agent         = data.heat_agent.linux.artifact
  upgrade_agent = true

  # A server that leaves the list runs DELETE before its node goes.
  lifecycle {
    create_before_destroy = true
  }
}

resource "heat_software_config" "shop" {
  name    = "shop"
  config  = file("${path.module}/release.sh")
  inputs  = { release = {}, directory = { replace_on_change = true } }
  outputs = { serving = {} }
}

resource "heat_software_deployment_group" "shop" {
  name         = "shop"
  servers      = { for name, node in heat_node.web : name => node.id }
  config_id    = heat_software_config.shop.id
  input_values = { release = var.release, directory = var.directory }
  actions      = ["CREATE", "UPDATE", "DELETE"]

  batch_size = 2
  pause      = "10s"

  timeouts {
    update = "5m"
  }
}

output "user_data" {
  description = "Each server's user data. Get it first, with `terraform apply -target=heat_node.web`."
  value       = { for name, node in heat_node.web : name => node.user_data }
  sensitive   = true
}

output "serving" {
  value = { for name, outputs in heat_software_deployment_group.shop.outputs : name => lookup(outputs, "serving", null) }
}
