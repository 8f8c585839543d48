# By name, or where two share a name by the id in `openstack software deployment list`. An import runs nothing.
terraform import heat_software_deployment.shop shop-database
