terraform {
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}

data "heat_node" "web" { name = "web-1" }

resource "heat_software_deployment" "pages" {
  name      = "pages"
  server_id = data.heat_node.web.id

  files = {
    "/srv/pages" = { source = "${path.module}/site", exclude = ["*.bak"], purge = true }

    "/etc/systemd/system/pages.service" = {
      content   = <<-EOT
        [Service]
        DynamicUser=yes
        ExecStart=python3 -m http.server --directory /srv/pages 8000

        [Install]
        WantedBy=multi-user.target
      EOT
      on_change = "systemctl daemon-reload && systemctl restart pages"
    }
  }

  script = "systemctl enable --now pages"
  check  = "systemctl is-active pages"
}
