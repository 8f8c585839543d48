variable "primary" { type = string } # the ids of two nodes
variable "replica" { type = string }

resource "heat_software_deployment" "primary" {
  name      = "primary"
  server_id = var.primary
  script    = "umask 077; [ -s /etc/join-token ] || head -c 24 /dev/urandom | base64 >/etc/join-token"
}

ephemeral "heat_node_file" "token" {
  server_id = var.primary
  path      = "/etc/join-token"
  after     = heat_software_deployment.primary.status # unknown while a run is due, which puts the read off until the apply
}

resource "heat_software_deployment" "replica" {
  name      = "replica"
  server_id = var.replica
  files     = { "/etc/join-token" = { input = "token", mode = "0600" } }

  secret_inputs_wo         = { token = ephemeral.heat_node_file.token.content }
  secret_inputs_wo_version = heat_software_deployment.primary.id
}
