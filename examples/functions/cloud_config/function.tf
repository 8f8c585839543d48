output "user_data" {
  value = provider::heat::cloud_config({
    packages = ["nginx"]
    runcmd   = [["systemctl", "enable", "--now", "nginx"]]
  })
}
