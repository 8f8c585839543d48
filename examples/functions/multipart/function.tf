locals {
  parts = [
    provider::heat::cloud_config({ packages = ["nginx"] }),
    { filename = "start.sh", content = "#!/bin/sh\nsystemctl enable --now nginx\n" },
  ]
}

# For an argument that takes text, or as a part of another bundle.
output "user_data" {
  value = provider::heat::multipart(local.parts)
}

# For an argument that takes base64. Do not encode it again.
output "user_data_base64" {
  value = provider::heat::multipart(local.parts, { encoding = "gzip+base64" })
}
