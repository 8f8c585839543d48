variable "owner" {
  description = "The account that owns the site."
  type        = string
}

variable "greeting" {
  description = "The text of the page."
  type        = string
}

output "parts" {
  description = "cloud-init parts that publish the page. They expect /srv/site to exist."
  value = [
    provider::heat::cloud_config({
      write_files = [{ path = "/etc/site/greeting", content = var.greeting }]
      runcmd      = [["install", "-o", var.owner, "/dev/null", "/srv/site/index.html"]]
    }),
    { filename = "publish.sh", content = file("${path.module}/publish.sh") },
  ]
}
