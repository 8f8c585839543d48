# Boot a machine with this node's user_data, from an image that has heat-agent and nginx.
resource "heat_node" "web" {
  name = "web-1"
}

# server_id is the node's id. If Terraform makes the server, also give its id as instance_id, and its image in triggers.
resource "heat_software_deployment" "site" {
  name      = "site"
  server_id = heat_node.web.id

  files = {
    "/var/www/html/index.html" = { content = "<h1>Open soon</h1>", owner = "www-data" }
  }
  check  = "systemctl is-active nginx"
  script = <<-EOT
    #!/bin/sh -e
    systemctl restart nginx
    printf 'http://%s/' "$(hostname)" >"$heat_outputs_path.url"
  EOT
}

output "site_url" {
  value = heat_software_deployment.site.outputs.url
}

# The long form has a software config, which can declare its inputs and outputs. This node's image has PostgreSQL.
resource "heat_node" "db" {
  name = "db-1"
}

resource "heat_software_config" "database" {
  name   = "database"
  config = <<-EOT
    #!/bin/sh -e
    case $deploy_action in
      CREATE) runuser -u postgres -- createdb -- "$database" ;;
      DELETE) runuser -u postgres -- dropdb --if-exists -- "$database" ;;
    esac
    printf 'postgres://%s/%s' "$(hostname)" "$database" >"$heat_outputs_path.url"
  EOT

  inputs  = { database = { replace_on_change = true } }
  outputs = { url = {} }
}

resource "heat_software_deployment" "shop" {
  name         = "shop-database"
  server_id    = heat_node.db.id
  config_id    = heat_software_config.database.id
  input_values = { database = "shop" }
  actions      = ["CREATE", "UPDATE", "DELETE"]

  timeouts {
    create = "10m"
  }
}

output "url" {
  value = heat_software_deployment.shop.outputs.url
}
