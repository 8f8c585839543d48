data "heat_cluster" "web" {
  name = "web"
}

# Each scale-out adds two nodes, at most once a minute.
resource "heat_cluster_policy" "grow" {
  name = "grow-by-two"
  type = "senlin.policy.scaling-1.0"

  properties = {
    event = "CLUSTER_SCALE_OUT"
    adjustment = {
      type     = "CHANGE_IN_CAPACITY"
      number   = 2
      cooldown = 60
    }
  }

  binding {
    cluster = data.heat_cluster.web.id
  }

  binding {
    cluster = "web-staging"
    enabled = false
  }
}

# One policy for several clusters: a scale-in removes the oldest nodes.
resource "heat_cluster_policy" "oldest_first" {
  name       = "oldest-first"
  type       = "senlin.policy.deletion-1.1"
  properties = { criteria = "OLDEST_FIRST" }

  dynamic "binding" {
    for_each = ["web", "api", "workers"]
    content {
      cluster = binding.value
    }
  }
}
