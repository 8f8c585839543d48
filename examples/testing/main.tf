# A module to test: web servers that boot from a bundle, and get a release as a group.

terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

variable "servers" { type = set(string) }
variable "release" { type = string }

data "heat_agent" "linux" {}

resource "heat_node" "web" {
  for_each = var.servers
  name     = each.key
  agent    = data.heat_agent.linux.artifact
}

resource "heat_cloud_config" "packages" {
  cloud_config = { packages = ["nginx"] }
}

resource "heat_multipart_mime" "web" {
  for_each = heat_node.web
  parts    = [heat_cloud_config.packages.rendered, each.value.user_data]
}

resource "heat_software_deployment_group" "site" {
  name       = "site"
  servers    = { for name, node in heat_node.web : name => node.id }
  batch_size = ceil(length(var.servers) / 2)
  files      = { "/var/www/html/release" = { content = var.release } }
  script     = "curl -fsS http://localhost/release >$heat_outputs_path.serving"
}

output "user_data" {
  value     = { for name, bundle in heat_multipart_mime.web : name => bundle.rendered }
  sensitive = true
}

output "behind" {
  description = "The servers that do not serve the release."
  value       = [for name, outputs in heat_software_deployment_group.site.outputs : name if lookup(outputs, "serving", null) != var.release]
}
