resource "heat_node" "web" {
  name = "web"
}

resource "heat_node" "unbooted" {
  name_prefix   = "unbooted-"
  poll_interval = "10s"
}

resource "heat_software_config" "site" {
  name    = "site"
  config  = "#!/bin/sh\nprintf \"port $port\" >$heat_outputs_path.url; printf s3cret >$heat_outputs_path.key; echo done"
  inputs  = { port = { type = "Number", default = 80, replace_on_change = true }, token = {} }
  outputs = { url = {}, key = { sensitive = true } }
}

resource "heat_software_deployment" "site" {
  name                     = "site"
  server_id                = heat_node.web.id
  instance_id              = "i-1"
  config_id                = heat_software_config.site.id
  input_values             = { port = 8080 }
  triggers                 = { release = 1 }
  secret_inputs_wo         = { token = "sample" }
  secret_inputs_wo_version = 1
}

resource "heat_software_deployment" "pending" {
  name      = "pending"
  server_id = heat_node.unbooted.id
  config_id = heat_software_config.site.id
  actions   = ["CREATE", "DELETE"]
  wait      = false
}

resource "heat_software_deployment_group" "all" {
  name      = "all"
  servers   = { web = heat_node.web.id }
  config_id = heat_software_config.site.id
}

resource "heat_stack" "shop" {
  name       = "shop"
  parameters = { zones = ["a", "b"] }
  tags       = ["prod"]
  template   = <<-EOT
    heat_template_version: 2018-08-31
    parameters:
      zones: {type: comma_delimited_list}
    outputs:
      zones: {value: {get_param: zones}}
  EOT
}

resource "heat_node_ready" "web" {
  server_id = heat_node.web.id
}

resource "heat_software_config" "tools" {
  name        = "tools"
  files       = { "tools" = { source = "${path.module}/app", mode = "0640" } }
  config      = "./shop"
  working_dir = "tools"
}

resource "heat_software_deployment" "shop" {
  name      = "shop"
  server_id = heat_node.web.id
  files = {
    "/tmp/released-sample/bin"  = { source = "${path.module}/app" }
    "/tmp/released-sample/conf" = { content = "port = 8080\n", owner = "nobody" }
    "/tmp/released-sample/port" = { input = "port" }
  }
  input_values   = { port = 8080 }
  script         = "printf shop >$heat_outputs_path.name"
  run_as         = "nobody"
  check          = "true"
  check_interval = "1h"
}

resource "heat_software_deployment" "tools" {
  name      = "tools"
  server_id = heat_node.unbooted.id
  config_id = heat_software_config.tools.id
  wait      = false
}

resource "heat_software_deployment_group" "own" {
  name                = "own"
  servers             = { web = heat_node.web.id }
  script              = "printf $zone >$heat_outputs_path.zone"
  server_input_values = { web = { zone = "a" } }
}

resource "heat_software_deployment_group" "release" {
  name        = "release"
  servers     = { web = heat_node.web.id }
  actions     = ["CREATE", "UPDATE", "DELETE"]
  batch_size  = 1
  before_each = { script = "echo drain $deploy_label" }
  after_each  = { server_id = heat_node.web.id, script = "echo enable $deploy_label" }
  files = {
    "/tmp/released-sample/release" = { source = "${path.module}/app", exclude = ["*.log"], purge = true, on_change = "echo restart" }
    "/tmp/released-sample/current" = { link = "release" }
    "/tmp/released-sample/token"   = { content = "token = @TOKEN@\n", substitute = { "@TOKEN@" = "token" } }
  }
  secret_inputs_from       = { token = { server_id = heat_software_deployment.shop.server_id, path = "/tmp/released-sample/port" } }
  secret_inputs_wo_version = 1
  script                   = "echo released"
  check                    = "true"
  healthy_timeout          = "10s"
  on_failure               = "rollback"
}
