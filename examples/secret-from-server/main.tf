variable "leader" { type = string }       # the id of a node
variable "workers" { type = map(string) } # the ids of more nodes, by name

resource "heat_software_deployment" "leader" {
  name      = "leader"
  server_id = var.leader
  script    = "umask 077; [ -s /etc/join-token ] || head -c 24 /dev/urandom | base64 >/etc/join-token"
}

resource "heat_software_deployment_group" "workers" {
  name    = "workers"
  servers = var.workers
  files   = { "/etc/join-token" = { input = "token" } }

  secret_inputs_from = {
    token = { server_id = heat_software_deployment.leader.server_id, path = "/etc/join-token" }
  }
  secret_inputs_wo_version = heat_software_deployment.leader.id # a new leader has a new token
}
