terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

variable "password" {
  type      = string
  ephemeral = true
}

data "heat_node" "web" { name = "web-1" }

resource "heat_software_deployment" "settings" {
  name      = "settings"
  server_id = data.heat_node.web.id

  secret_inputs_wo         = { password = var.password }
  secret_inputs_wo_version = 1 # raise this to send a new password

  files = {
    "/etc/shop.password" = { input = "password" }
    "/etc/shop.conf" = {
      content    = "workers = 4\npassword = @PASSWORD@\n"
      substitute = { "@PASSWORD@" = "password" }
    }
  }
}
