variable "web_nodes" {
  description = "The id of each web server's heat_node, by the name that the load balancer knows it by."
  type        = map(string)
}

variable "lb_node" {
  description = "The id of the load balancer's heat_node."
  type        = string
}

resource "heat_software_deployment_group" "shop" {
  name       = "shop"
  servers    = var.web_nodes
  batch_size = 1

  before_each = { server_id = var.lb_node, script = "lb drain \"$deploy_label\"" }
  after_each  = { server_id = var.lb_node, script = "lb enable \"$deploy_label\"" }
  files       = { "/opt/shop" = { source = "${path.module}/dist", on_change = "systemctl restart shop" } }

  check           = "curl -fsS localhost:8080/health"
  healthy_timeout = "1m"
  on_failure      = "rollback"
}
