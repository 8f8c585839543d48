data "heat_template" "shop" {
  path = "${path.module}/heat/shop.yaml"
  environment_paths = [
    "${path.module}/heat/environments/base.yaml",
    "${path.module}/heat/environments/prod.yaml",
  ]
}

resource "heat_stack" "shop" {
  name        = "shop"
  template    = data.heat_template.shop.template
  files       = data.heat_template.shop.files
  environment = data.heat_template.shop.environment
}
