terraform {
  required_providers {
    heat      = { source = "terraformproviderheat/heat" }
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}

variable "image" { type = string }
variable "flavor" { type = string }
variable "network" { type = string }

data "heat_agent" "linux" { arch = "amd64" }

resource "heat_node" "web" {
  name  = "web-1"
  agent = data.heat_agent.linux.artifact
}

resource "openstack_compute_instance_v2" "web" {
  name        = "web-1"
  image_name  = var.image
  flavor_name = var.flavor
  user_data   = heat_node.web.user_data
  network { name = var.network }
}

resource "heat_software_deployment" "site" {
  name        = "site"
  server_id   = heat_node.web.id
  instance_id = openstack_compute_instance_v2.web.id
  triggers    = openstack_compute_instance_v2.web.image_name # a new image rebuilds the server under the same id

  files        = { "/var/www/html/index.html" = { content = "<h1>Hello</h1>\n" } }
  input_values = { port = 8080 }
  script       = <<-EOT
    printf 'http://%s:%s/' "$(hostname)" "$port" >"$heat_outputs_path.url"
  EOT
}

output "url" { value = lookup(heat_software_deployment.site.outputs, "url", null) }
