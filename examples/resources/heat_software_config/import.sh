# The id is in `openstack software config list`.
terraform import heat_software_config.site 0b6f2c0e-5a0d-4a51-8d0e-3f7f1c9a2b44
