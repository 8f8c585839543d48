# By the group's name, or by its id where two groups share a name. An import runs nothing.
terraform import heat_software_deployment_group.patch patch
