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
  files = { for tier, upstream in { db = [], web = ["db"], lb = local.web } : tier => {
    "/opt/shop"                        = { source = "${path.module}/dist/${tier}" }
    "/etc/systemd/system/shop.service" = { source = "${path.module}/shop.service" }
    "/etc/shop.conf"                   = { content = templatefile("${path.module}/shop.conf.tftpl", { upstream = upstream, servers = local.servers }) }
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

resource "heat_software_deployment" "service" {
  for_each    = toset(["db", "lb"])
  name        = "service"
  server_id   = heat_node.shop[each.key].id
  instance_id = local.servers[each.key].id
  triggers    = var.image # a new image rebuilds a server under the same id
  files       = local.files[each.key]
  script      = file("${path.module}/restart.sh")
}

resource "heat_software_deployment" "seed" {
  name        = "seed"
  server_id   = heat_software_deployment.service["db"].server_id
  instance_id = local.servers["db"].id
  triggers    = var.image
  run_as      = "www-data"
  script      = "/opt/shop/bin/shop seed" # makes the table and the token
}

ephemeral "heat_node_file" "token" {
  server_id   = heat_node.shop["db"].id
  instance_id = local.servers["db"].id
  path        = "/var/lib/shop/token"
  after       = heat_software_deployment.seed.status
}

resource "heat_software_deployment_group" "web" {
  name         = "service"
  servers      = { for name in local.web : name => heat_node.shop[name].id }
  instance_ids = { for name in local.web : name => local.servers[name].id }
  batch_size   = 1
  files        = merge(local.files.web, { "/etc/shop.token" = { input = "token", owner = "www-data", mode = "0400" } })
  script       = file("${path.module}/restart.sh")
  check        = "systemctl is-active shop"

  secret_inputs_wo         = { token = ephemeral.heat_node_file.token.content }
  secret_inputs_wo_version = "${local.servers["db"].id} ${var.image}" # a new database has a new token
}

output "url" { value = "http://${local.servers["lb"].access_ip_v4}:8080/" }
