# By name, or by whole id: see `openstack cluster policy list --full-id`.
terraform import heat_cluster_policy.grow grow-by-two
