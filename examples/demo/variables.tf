variable "name" {
  description = "The name of the node and of its machine."
  default     = "demo"
}

variable "arch" {
  description = "The machine's architecture."
  default     = "amd64"
}

variable "fail" {
  description = "Also run a script that fails."
  default     = false
}

variable "node_tool" {
  description = "The lab's program for booting machines."
  default     = "../../tools/lab/node"
}

variable "swift_port" {
  description = "The port of the lab's Swift, which is all that the machine can reach."
  default     = 15004
}
