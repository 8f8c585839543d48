variable "nodes" { type = map(string) }
variable "release" { type = string }

action "heat_run" "flush" {
  config {
    servers    = var.nodes
    script     = "shop-admin flush-cache"
    run_as     = "shop"
    batch_size = 1
    timeout    = "2m"
  }
}

resource "terraform_data" "release" {
  input = var.release
  lifecycle {
    action_trigger {
      events  = [after_create, after_update]
      actions = [action.heat_run.flush]
    }
  }
}
