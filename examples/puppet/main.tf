# One node publishes its database's address as an exported resource, and another is configured with it.
# Both need Puppet; neither needs a Puppet server or PuppetDB.

terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

variable "database_node_id" {
  description = "The id of the heat_node that runs the database."
  type        = string
}

variable "web_node_id" {
  description = "The id of the heat_node that runs the application."
  type        = string
}

variable "directory" {
  description = "Where the application reads its settings."
  type        = string
  default     = "/etc/shop"
}

resource "heat_software_config" "database" {
  name    = "database"
  group   = "puppet"
  config  = file("${path.module}/manifests/database.pp")
  inputs  = { port = { type = "Number", default = 5432 } }
  outputs = { connection = {} }

  options = {
    exports = {
      connection = { resource = "Shop::Connection", title = "primary" }
    }
  }
}

resource "heat_software_deployment" "database" {
  name      = "database"
  server_id = var.database_node_id
  config_id = heat_software_config.database.id
}

resource "heat_software_config" "web" {
  name    = "web"
  group   = "puppet"
  inputs  = { directory = {}, database = { type = "Json" } }
  outputs = { settings = {} }
  config  = file("${path.module}/manifests/web.pp")

  options = {
    exports = {
      settings = { file = "${var.directory}/database.conf" }
    }
  }
}

resource "heat_software_deployment" "web" {
  name      = "web"
  server_id = var.web_node_id
  config_id = heat_software_config.web.id

  input_values = {
    directory = var.directory
    database  = jsondecode(heat_software_deployment.database.outputs.connection)
  }
}

output "settings" {
  value = heat_software_deployment.web.outputs.settings
}
