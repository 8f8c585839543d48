# By name or by id.
terraform import heat_stack.shop shop
