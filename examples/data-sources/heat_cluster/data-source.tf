data "heat_cluster" "web" {
  name = "web"
}

output "nodes" {
  value = "${data.heat_cluster.web.size} of ${data.heat_cluster.web.desired_capacity}"
}

output "policies_in_force" {
  value = [for binding in data.heat_cluster.web.bindings : binding.policy_name if binding.enabled]
}
