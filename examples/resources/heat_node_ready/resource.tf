variable "server" {
  description = "A server that boots with the node's user_data, such as an openstack_compute_instance_v2."
  type        = object({ id = string, image_name = string, access_ip_v4 = string })
}

resource "heat_node" "web" {
  name = "web-1"
}

resource "heat_node_ready" "web" {
  server_id   = heat_node.web.id
  instance_id = var.server.id
  triggers    = var.server.image_name # a new image rebuilds the server under the same id
}

output "known_hosts" {
  value = join("\n", formatlist("%s %s", var.server.access_ip_v4, heat_node_ready.web.ssh_host_keys))
}
