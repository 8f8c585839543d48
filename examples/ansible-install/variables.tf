variable "nodes" { type = map(string) }
