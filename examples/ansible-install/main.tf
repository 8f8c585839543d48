resource "heat_software_deployment_group" "ansible" {
  name       = "ansible"
  servers    = var.nodes
  batch_size = 20
  script     = <<-EOT
    if command -v ansible-playbook; then exit 0; fi
    if command -v dnf; then exec dnf install -y ansible-core; fi
    apt-get update
    DEBIAN_FRONTEND=noninteractive apt-get install -y ansible-core
  EOT
}
