import {
  to       = heat_cluster_policy.grow
  identity = { id = "0b7e4c52-3f0a-4d6b-8c1e-5a9d2f7b6e34" }
}
