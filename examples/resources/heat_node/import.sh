# By name or id. The node keeps the user data that it was made with.
terraform import heat_node.web web-1
