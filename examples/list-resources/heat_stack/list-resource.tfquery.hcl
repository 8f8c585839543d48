list "heat_stack" "production" {
  provider = heat

  config {
    tags   = ["prod"]
    status = "COMPLETE"
  }
}
