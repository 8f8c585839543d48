# Boot a machine with each node's user_data, from an image that has heat-agent.
resource "heat_node" "web" {
  for_each = toset(["web-1", "web-2", "web-3", "web-4"])
  name     = each.key
}

# servers has the nodes' ids. If Terraform makes the servers, also give their ids as instance_ids, and their image in triggers.
resource "heat_software_deployment_group" "patch" {
  name     = "patch"
  servers  = { for label, node in heat_node.web : label => node.id }
  triggers = { round = 1 }

  input_values        = { command = "upgrade" }
  server_input_values = { web-1 = { command = "dist-upgrade" } }

  script = <<-EOT
    #!/bin/sh -e
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get -y "$command"
    printf %s "$(uname -r)" >"$heat_outputs_path.kernel"
  EOT

  batch_size   = 2
  pause        = "30s"
  max_failures = 1
}

output "kernels" {
  value = { for label, outputs in heat_software_deployment_group.patch.outputs : label => lookup(outputs, "kernel", null) }
}
