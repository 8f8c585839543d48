data "heat_software_config" "hardening" {
  name = "hardening"
}

output "config_id" {
  value = data.heat_software_config.hardening.id
}
