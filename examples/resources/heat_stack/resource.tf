variable "database_password" {
  type      = string
  ephemeral = true
}

data "heat_template" "shop" {
  path              = "${path.module}/heat/shop.yaml"
  environment_paths = ["${path.module}/heat/environments/prod.yaml"]
}

resource "heat_stack" "shop" {
  name        = "shop"
  template    = data.heat_template.shop.template
  files       = data.heat_template.shop.files
  environment = data.heat_template.shop.environment
  tags        = ["prod"]

  parameters = {
    workers = 3
    zones   = ["a", "b"]
    limits  = { memory = "2G" }
  }

  parameters_wo         = { database_password = var.database_password }
  parameters_wo_version = 1

  timeouts {
    create = "90m"
  }
}

output "first_worker" {
  value = heat_stack.shop.outputs.workers[0]
}
