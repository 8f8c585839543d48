# Two modules each hand back cloud-init parts. Neither knows of the other, or of the agent.

module "account" {
  source = "./modules/account"
  name   = "web"
}

module "site" {
  source   = "./modules/site"
  owner    = module.account.name
  greeting = "Grüße aus Terraform"
}

data "heat_agent" "linux" {
  arch = var.arch
}

resource "heat_node" "web" {
  name  = var.name
  agent = data.heat_agent.linux.artifact
}

locals {
  parts = concat(module.account.parts, module.site.parts, [heat_node.web.user_data])
}

resource "heat_multipart_mime" "web" {
  name  = var.name
  parts = local.parts
}

# Boot a server from the bundle with any provider, for example:
#
#   resource "openstack_compute_instance_v2" "web" {
#     user_data = heat_multipart_mime.web.rendered
#     ...
#   }
#
# Then give the deployment below that server's id and image, so that it runs again on a new or rebuilt one:
#
#   instance_id = openstack_compute_instance_v2.web.id
#   triggers    = openstack_compute_instance_v2.web.image_name

resource "heat_software_config" "check" {
  name    = "${var.name}-check"
  group   = "script"
  outputs = { page = {} }
  config  = <<-EOT
    #!/bin/sh
    cat /srv/site/index.html > "$heat_outputs_path.page"
  EOT
}

# The agent starts after cloud-init has finished, so this sees the work of every part.
resource "heat_software_deployment" "check" {
  name      = "${var.name}-check"
  server_id = heat_node.web.id
  config_id = heat_software_config.check.id
}
