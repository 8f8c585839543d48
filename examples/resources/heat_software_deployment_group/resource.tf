resource "heat_node" "web" {
  for_each = toset(["web-1", "web-2", "web-3", "web-4"])
  name     = each.key # the image has the agent
}

resource "heat_software_config" "patch" {
  name   = "patch"
  config = <<-EOT
    #!/bin/sh -e
    apt-get update && apt-get -y upgrade
    uname -r >"$heat_outputs_path.kernel"
  EOT

  outputs = { kernel = {} }
}

resource "heat_software_deployment_group" "patch" {
  name      = "patch"
  servers   = { for label, node in heat_node.web : label => node.id }
  config_id = heat_software_config.patch.id
  triggers  = { round = 1 }

  batch_size   = 2
  pause        = "30s"
  max_failures = 1
}

output "kernels" {
  value = { for label, result in heat_software_deployment_group.patch.results : label => lookup(result.outputs, "kernel", null) }
}
