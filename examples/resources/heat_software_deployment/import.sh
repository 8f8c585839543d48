# The id is in `openstack software deployment list`. An import runs nothing.
terraform import heat_software_deployment.shop 7d1e9a52-3c44-4e0f-b1a6-52c8e0d47f19
