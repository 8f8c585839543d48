variable "name" {
  description = "The name of the account."
  type        = string
}

output "name" {
  description = "The name of the account."
  value       = var.name
}

output "parts" {
  description = "cloud-init parts that make the account and its directory."
  value = [
    provider::heat::cloud_config({
      users       = ["default", { name = var.name, system = true }]
      write_files = [{ path = "/etc/account.conf", permissions = "0640", content = "name=${var.name}\n" }]
      runcmd      = [["install", "-d", "-o", var.name, "/srv/site"]]
    }),
  ]
}
