# The id is that of the software config: see `openstack software config list`.
terraform import heat_cloud_config.base 5c1f0a52-7d0e-4b0b-9a43-2f6f3f1c8e11
