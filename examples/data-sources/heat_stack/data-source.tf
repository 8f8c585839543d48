data "heat_stack" "network" {
  name = "network"
}

output "subnet_ids" {
  value = data.heat_stack.network.outputs.subnet_ids
}

output "router_id" {
  value = data.heat_stack.network.resources["router"].physical_id
}
