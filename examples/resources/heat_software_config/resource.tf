resource "heat_software_config" "site" {
  name   = "site"
  group  = "script"
  config = <<-EOT
    #!/bin/sh -e
    echo "listen $port;" >/etc/site.conf
    printf 'http://%s:%s/' "$(hostname)" "$port" >"$heat_outputs_path.url"
  EOT

  inputs  = { port = { type = "Number", default = 80 } }
  outputs = { url = { description = "Where the site answers" } }
}

# Files go to the object store, and are installed before the script runs.
resource "heat_software_config" "shop" {
  name = "shop"
  files = {
    "/opt/shop"       = { source = "${path.module}/dist", owner = "shop" }
    "/etc/shop.conf"  = { content = "port = 8080\n" }
    "/etc/shop.token" = { input = "token", owner = "shop" }
  }
  inputs = { token = {} }
  config = "/opt/shop/migrate"
  run_as = "shop"
  check  = "/opt/shop/health"
}
