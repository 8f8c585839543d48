variable "nodes" {
  description = "The id of each host's heat_node, by its name in the inventory."
  type        = map(string)
}

variable "vault_password" {
  type      = string
  sensitive = true
  ephemeral = true
}

resource "heat_software_config" "site" {
  name   = "site"
  group  = "ansible"
  files  = { "." = { source = "${path.module}/project", exclude = [".vault-password"] } }
  config = "- import_playbook: site.yml"
  inputs = { inventory_name = {}, vault_password = {} }

  options = {
    host           = { get_input = "inventory_name" }
    vault_password = { get_input = "vault_password" }
  }
}

resource "heat_software_deployment_group" "site" {
  name                = "playbook"
  servers             = var.nodes
  config_id           = heat_software_config.site.id
  server_input_values = { for name, id in var.nodes : name => { inventory_name = name } }

  secret_inputs_wo         = { vault_password = var.vault_password }
  secret_inputs_wo_version = 1
}
