terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

data "heat_agent" "linux" {
  arch = var.arch
}

resource "heat_node" "demo" {
  name  = var.name
  agent = data.heat_agent.linux.artifact
}

resource "heat_software_config" "site" {
  name    = "site"
  config  = file("${path.module}/site.sh")
  inputs  = { port = { type = "Number", default = 80 } }
  outputs = { url = {} }
}

resource "heat_software_deployment" "site" {
  name         = "site"
  server_id    = heat_node.demo.id
  config_id    = heat_software_config.site.id
  input_values = { port = 8080 }
  depends_on   = [terraform_data.machine]

  timeouts {
    create = "3m"
  }
}

resource "heat_software_config" "broken" {
  count  = var.fail ? 1 : 0
  name   = "broken"
  config = <<-EOT
    #!/bin/sh -e
    echo "Reading the site's settings"
    cat /etc/site/settings.conf
  EOT
}

resource "heat_software_deployment" "broken" {
  count     = var.fail ? 1 : 0
  name      = "broken"
  server_id = heat_node.demo.id
  config_id = heat_software_config.broken[0].id
}

output "url" {
  value = heat_software_deployment.site.outputs.url
}

output "stdout" {
  value = nonsensitive(heat_software_deployment.site.stdout) # this script prints nothing secret
}
