# Heat 24's own rules for its CFN API compare the project with a target that this API never gives, and so refuse
# everyone. These are Heat 19's, for the action that servers poll with and the one that `lab status` uses.
"cloudformation:DescribeStackResource": ""
"cloudformation:ListStacks": "not role:heat_stack_user"
