# The demo starts no Nova, so this stands in for a server resource: it boots a machine from the node's user data.
resource "terraform_data" "machine" {
  input            = { tool = var.node_tool, name = var.name }
  triggers_replace = heat_node.demo.id

  provisioner "local-exec" {
    command = "printf %s \"$USER_DATA\" | \"$TOOL\" boot \"$NAME\" /dev/stdin \"$PORT\""
    environment = {
      TOOL      = self.input.tool
      NAME      = self.input.name
      PORT      = var.swift_port
      USER_DATA = heat_node.demo.user_data
    }
  }

  provisioner "local-exec" {
    when        = destroy
    command     = "\"$TOOL\" remove \"$NAME\""
    environment = { TOOL = self.input.tool, NAME = self.input.name }
  }
}
