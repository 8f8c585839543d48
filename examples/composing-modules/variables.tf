variable "name" {
  description = "The name of the node and of its configs."
  type        = string
  default     = "web-1"
}

variable "arch" {
  description = "The server's architecture: amd64 or arm64."
  type        = string
  default     = "amd64"
}
