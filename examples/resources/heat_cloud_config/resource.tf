resource "heat_cloud_config" "base" {
  name = "base"
  cloud_config = {
    package_update = true
    packages       = ["nginx"]
    write_files = [{
      path        = "/etc/motd"
      permissions = "0644"
      content     = "Managed by Terraform\n"
    }]
  }
}
