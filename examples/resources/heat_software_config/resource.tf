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
