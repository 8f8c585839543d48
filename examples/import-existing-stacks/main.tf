# Takes over a stack that ./create-with-cli.sh made, and sends Heat nothing.

terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

variable "database_password" {
  description = "The password that the stack already has. It is sent only when parameters_wo_version changes."
  type        = string
  ephemeral   = true
}

import {
  to = heat_stack.shop
  id = "shop"
}

# The CLI's -t and -e.
data "heat_template" "shop" {
  path              = "${path.module}/heat/shop.yaml"
  environment_paths = ["${path.module}/heat/environments/prod.yaml"]
}

resource "heat_stack" "shop" {
  name        = "shop"
  template    = data.heat_template.shop.template
  files       = data.heat_template.shop.files
  environment = data.heat_template.shop.environment

  # The CLI's --parameter and --tags.
  parameters            = { workers = 2 }
  parameters_wo         = { database_password = var.database_password }
  parameters_wo_version = 1
  tags                  = ["prod"]
}

output "workers" {
  value = heat_stack.shop.outputs.workers
}
