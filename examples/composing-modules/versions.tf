terraform {
  required_version = ">= 1.8"
  required_providers {
    heat = { source = "terraformproviderheat/heat" }
  }
}
