resource "heat_cloud_config" "base" {
  cloud_config = { packages = ["nginx"] }
}

resource "heat_multipart_mime" "web" {
  name = "web"
  parts = [
    { config_id = heat_cloud_config.base.id },
    "#cloud-config\npackages: [git]\n", # added to the list above
    { filename = "start.sh", content = "#!/bin/sh\nsystemctl enable --now nginx\n" },
    { content_type = "text/x-shellscript-per-boot", content = "#!/bin/sh\nlogger booted\n" },
  ]
}

# For the user_data of a server. When it is too large, pass rendered_gzip_base64.
output "user_data" {
  value     = heat_multipart_mime.web.rendered
  sensitive = true
}
