terraform {
  required_providers {
    heat      = { source = "terraformproviderheat/heat" }
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "image" { type = string }
variable "flavor" { type = string }
variable "network" { type = string }

locals {
  web     = ["web-1", "web-2"]
  servers = openstack_compute_instance_v2.shop
  restart = file("${path.module}/restart.sh")
  shop = { for tier in ["db", "web"] : tier => {
    "/opt/shop"                        = { source = "${path.module}/dist/${tier}", purge = true, on_change = local.restart }
    "/etc/systemd/system/shop.service" = { source = "${path.module}/shop.service", on_change = local.restart }
  } }
}

data "heat_agent" "linux" {}

resource "heat_node" "shop" {
  for_each = toset(concat(["db", "lb"], local.web))
  name     = "shop-${each.key}"
  agent    = data.heat_agent.linux.artifact
}

resource "openstack_compute_instance_v2" "shop" {
  for_each    = heat_node.shop
  name        = each.value.name
  image_name  = var.image
  flavor_name = var.flavor
  user_data   = each.value.user_data
  network { name = var.network }
}

resource "heat_software_deployment" "db" {
  name        = "shop"
  server_id   = heat_node.shop["db"].id
  instance_id = local.servers["db"].id
  triggers    = var.image # a new image rebuilds a server under the same id
  files       = local.shop.db
}

resource "heat_software_deployment" "lb" {
  name        = "haproxy"
  server_id   = heat_node.shop["lb"].id
  instance_id = local.servers["lb"].id
  triggers    = var.image
  script      = "command -v haproxy || { apt-get update && apt-get install -y -o Dpkg::Options::=--force-confold haproxy; }"
  files = {
    "/usr/local/bin/lb"        = { source = "${path.module}/app/lb.py", mode = "0755" }
    "/etc/haproxy/haproxy.cfg" = { content = templatefile("${path.module}/haproxy.cfg.tftpl", { web = local.web, servers = local.servers }), on_change = "systemctl reload-or-restart haproxy" }
  }
}

resource "heat_software_deployment_group" "web" {
  name         = "shop"
  servers      = { for name in local.web : name => heat_node.shop[name].id }
  instance_ids = { for name in local.web : name => local.servers[name].id }
  batch_size   = 1
  before_each  = { server_id = heat_software_deployment.lb.server_id, script = "lb drain \"$deploy_label\"" }
  after_each   = { server_id = heat_software_deployment.lb.server_id, script = "lb enable \"$deploy_label\"" }

  files = merge(local.shop.web, { "/etc/shop.conf" = {
    content = "[database]\naddress = ${local.servers["db"].access_ip_v4}\ntoken = @TOKEN@\n", substitute = { "@TOKEN@" = "token" }
    owner   = "www-data", on_change = local.restart
  } })
  secret_inputs_from       = { token = { server_id = heat_software_deployment.db.server_id, path = "/var/lib/shop/token" } }
  secret_inputs_wo_version = "${local.servers["db"].id} ${var.image}" # a new database has a new token

  script          = "systemctl start shop" # if it has stopped, though no file has changed
  check           = "curl -fsS --max-time 5 http://localhost:8081/"
  healthy_timeout = "20s"
  on_failure      = "rollback"
}

output "url" { value = "http://${local.servers["lb"].access_ip_v4}:8080/" }
